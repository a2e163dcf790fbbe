import type { ComputeContext } from "../../../base/compute.ts";

/** What a patch does to one file. With no `from` it creates, with no `to` it deletes, and with both it may move. */
export interface FileChange {
  from?: string;
  to?: string;
  /** Returns the new text, or refuses. Without it the bytes stay as they are. */
  rewrite?(text: string, context: ComputeContext): Promise<string>;
  /** Permissions that the patch names. */
  mode?: number;
}

export const HARD_TO_PLACE =
  "The file has too many lines like the patch's. Use shorter hunks, with lines that are rare.";
