import { budgets } from "../src/budgets/host-feature.ts";
import type { CreateHostFeature } from "../src/host/lifecycle/feature.ts";
import { worktrees } from "../src/worktrees/host-feature.ts";

/** What is added to each process that runs sessions. Their steps run in this order. */
export const HOST_FEATURES: CreateHostFeature[] = [worktrees, budgets];
