import type { ChildProcessWithoutNullStreams } from "node:child_process";

export interface Exit {
  code: number | null;
  signal: string | null;
}

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Output may still be in the pipes. Once the child has exited, its descendants are ended too. */
  exited: Promise<Exit>;
  /** Remembers today's descendants, for those that later lose their parent, their group and their environment. */
  noteDescendants(): Promise<void>;
  /** Ends it with all its descendants. */
  end(): Promise<void>;
}
