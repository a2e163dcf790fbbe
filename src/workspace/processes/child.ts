import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Breach } from "../limits/breach.ts";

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
  /** For a coding agent that has started up: what it starts from now on is a command, which a limit ends alone. */
  noteReady(): Promise<void>;
  /** The limit that it was ended for. */
  breach(): Breach | undefined;
  /** Once it has exited by itself: the limit that it passed too quickly to be ended. */
  lookBack(): Promise<Breach | undefined>;
  /** Ends it with all its descendants. */
  end(): Promise<void>;
}
