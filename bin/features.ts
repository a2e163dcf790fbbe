import { audit } from "../src/audit/host-feature.ts";
import { budgets } from "../src/budgets/host-feature.ts";
import type { MakeFrontFeature } from "../src/discord/feature.ts";
import type { CreateHostFeature } from "../src/host/lifecycle/feature.ts";
import { monitoring } from "../src/monitoring/host-feature.ts";
import { projects } from "../src/projects/host-feature.ts";
import { voice } from "../src/voice/host-feature.ts";
import { worktrees } from "../src/worktrees/host-feature.ts";

/** What is added to each process that runs sessions. Their steps run in this order. */
export const HOST_FEATURES: CreateHostFeature[] = [audit, projects, worktrees, budgets, voice, monitoring];

/** Imported on demand, because a worker never loads discord.js. */
export const FRONT_FEATURES: (() => Promise<{ frontFeature: MakeFrontFeature }>)[] = [
  () => import("../commands/worktrees/index.ts"),
  () => import("../commands/projects/index.ts"),
  () => import("../commands/schedule/index.ts"),
  () => import("../commands/budgets/index.ts"),
  () => import("../commands/rules/index.ts"),
  () => import("../commands/audit/index.ts"),
  () => import("../commands/monitoring/index.ts"),
];
