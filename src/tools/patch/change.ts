/** What a patch does to one file. With no `from` it creates, with no `to` it deletes, and with both it may move. */
export interface FileChange {
  from?: string;
  to?: string;
  /** Gives the new text, or refuses. Without it the bytes stay as they are. */
  rewrite?(text: string): string;
  /** Permissions that the patch names. */
  mode?: number;
}
