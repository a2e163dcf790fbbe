import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { defineContract } from "../../transport/contracts/contract.ts";
import type { WorktreeDiff } from "../../workspace/git/worktree-diff.ts";

export interface Diff {
  branch: string;
  files: { path: string; added: number; removed: number }[];
  /** The bus carries JSON, and a patch need not be UTF-8. */
  patchBase64: string;
  hidesSecrets: boolean;
  truncated: boolean;
}

export function shownDiffOf({ secrets }: Settings, { branch }: Worktree, { patch, ...summary }: WorktreeDiff): Diff {
  return { branch, ...secrets.hideIn(summary), patchBase64: patch.toString("base64") };
}

/** What the front asks of a worker about a session's worktree. */
export interface WorktreesApi {
  diff(input: { key: string }): Promise<Diff>;
}

export const WORKTREES = defineContract<WorktreesApi>("worktrees");
