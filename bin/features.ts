import { budgets } from "../src/features/budgets/host-feature.ts";
import { limits } from "../src/features/limits/host-feature.ts";
import { mcp } from "../src/features/mcp/host-feature.ts";
import { retention } from "../src/features/retention/host-feature.ts";
import { transfer } from "../src/features/transfer/host-feature.ts";
import { usageLimits } from "../src/features/usage-limits/host-feature.ts";
import { voice } from "../src/features/voice/host-feature.ts";
import type { CreateHostFeature } from "../src/host/lifecycle/feature.ts";
import { admin } from "../src/operations/admin/host-feature.ts";
import { audit } from "../src/operations/audit/host-feature.ts";
import { monitoring } from "../src/operations/monitoring/host-feature.ts";
import { tasks } from "../src/tasks/host-feature.ts";
import { projectSecrets } from "../src/tasks/projects/secrets.ts";

/** What is added to each process that runs sessions. */
export const HOST_FEATURES: CreateHostFeature[] = [
  projectSecrets,
  audit,
  admin,
  tasks,
  budgets,
  limits,
  usageLimits,
  transfer,
  retention,
  voice,
  monitoring,
  mcp,
];
