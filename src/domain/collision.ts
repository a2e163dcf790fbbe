/** Of a list of files, what a card has room for. */
export interface SomeFiles {
  first: string[];
  count: number;
}

/** How a change stands to the latest commit of its base branch. */
export interface BaseState {
  commit: string;
  /** Whether the change lacks that commit. */
  hasMoved: boolean;
  conflicts?: SomeFiles;
}

/** A change as it was when it was last compared. */
export interface Compared {
  from: string;
  tree: string;
  /** Absent where its base branch is gone. */
  base?: BaseState;
}

export interface Collision {
  /** The ids of two changes. */
  between: [string, string];
  files: SomeFiles;
}

/** What comparing a project's open tasks has found. It follows from their changes, and is made anew if missing. */
export interface Findings {
  /** By the change's id. */
  tasks: Record<string, Compared>;
  collisions: Collision[];
}
