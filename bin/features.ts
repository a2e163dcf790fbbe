import { admin } from "../src/admin/host-feature.ts";
import { audit } from "../src/audit/host-feature.ts";
import { budgets } from "../src/budgets/host-feature.ts";
import { changes } from "../src/changes/host-feature.ts";
import { collisions } from "../src/collisions/host-feature.ts";
import type { CreateHostFeature } from "../src/host/lifecycle/feature.ts";
import { league } from "../src/league/host-feature.ts";
import { mcp } from "../src/mcp/host-feature.ts";
import { monitoring } from "../src/monitoring/host-feature.ts";
import { projects } from "../src/projects/host-feature.ts";
import { projectSecrets } from "../src/projects/secrets.ts";
import { pullRequests } from "../src/pull-requests/host-feature.ts";
import { pullRequest } from "../src/pull-requests/way.ts";
import { races } from "../src/races/host-feature.ts";
import { retention } from "../src/retention/host-feature.ts";
import { reviews } from "../src/reviews/host-feature.ts";
import { shipping } from "../src/shipping/host-feature.ts";
import { merge } from "../src/shipping/merge.ts";
import type { ShipWay } from "../src/shipping/way.ts";
import { transfer } from "../src/transfer/host-feature.ts";
import { voice } from "../src/voice/host-feature.ts";
import { worktrees } from "../src/worktrees/host-feature.ts";

/** In the order of their buttons on a card. */
export const SHIP_WAYS: ShipWay[] = [pullRequest, merge];

/** What is added to each process that runs sessions. Their steps run in this order. */
export const HOST_FEATURES: CreateHostFeature[] = [
  projectSecrets,
  audit,
  admin,
  shipping(SHIP_WAYS),
  collisions,
  projects,
  worktrees,
  changes,
  pullRequests,
  league,
  races,
  reviews,
  budgets,
  transfer,
  retention,
  voice,
  monitoring,
  mcp,
];
