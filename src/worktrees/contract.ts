import { defineContract } from "../transport/contracts/contract.ts";

export interface Diff {
  branch: string;
  files: { path: string; added: number; removed: number }[];
  /** The bus carries JSON, and a patch need not be UTF-8. */
  patchBase64: string;
  hidesSecrets: boolean;
  truncated: boolean;
}

/** What the front asks of a worker about a session's worktree. */
export interface WorktreesApi {
  diff(input: { key: string }): Promise<Diff>;
}

export const WORKTREES = defineContract<WorktreesApi>("worktrees");
