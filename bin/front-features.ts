import { frontFeature as access } from "../commands/access/index.ts";
import { frontFeature as admin } from "../commands/admin/index.ts";
import { frontFeature as audit } from "../commands/audit/index.ts";
import { frontFeature as budgets } from "../commands/budgets/index.ts";
import { frontFeature as deletion } from "../commands/deletion/index.ts";
import { frontFeature as help } from "../commands/help/index.ts";
import { COMMANDS } from "../commands/index.ts";
import { leagues } from "../commands/league/index.ts";
import { frontFeature as monitoring } from "../commands/monitoring/index.ts";
import { frontFeature as projects } from "../commands/projects/index.ts";
import { frontFeature as pullRequests } from "../commands/pull-requests/index.ts";
import { frontFeature as races } from "../commands/races/index.ts";
import { frontFeature as reviews } from "../commands/reviews/index.ts";
import { frontFeature as rules } from "../commands/rules/index.ts";
import { frontFeature as schedule } from "../commands/schedule/index.ts";
import { frontFeature as search } from "../commands/search/index.ts";
import { frontFeature as tasks } from "../commands/tasks/index.ts";
import { frontFeature as transfer } from "../commands/transfer/index.ts";
import { frontFeature as triggers } from "../commands/triggers/index.ts";
import { frontFeature as usageLimits } from "../commands/usage-limits/index.ts";
import { plans } from "../commands/usage-limits/plans.ts";
import { frontFeature as worktrees } from "../commands/worktrees/index.ts";
import type { MakeFrontFeature } from "../src/discord/feature.ts";

/** What is added to the process that faces Discord. It has a file of its own because a worker never loads discord.js. */
export const FRONT_FEATURES: MakeFrontFeature[] = [
  () => ({ commands: COMMANDS }),
  help,
  worktrees,
  projects,
  triggers,
  tasks,
  pullRequests,
  reviews,
  schedule,
  () => budgets([plans, leagues]),
  usageLimits,
  races,
  rules,
  audit,
  access,
  admin,
  monitoring,
  search,
  deletion,
  transfer,
];
