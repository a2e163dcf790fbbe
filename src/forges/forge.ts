/** A pull request as its forge has it now. */
export interface Pull {
  number: number;
  url: string;
  body: string;
  state: "open" | "merged" | "closed";
  /** The commit at the tip of its branch. */
  head: string;
  hasConflict: boolean;
  mergeCommit?: string;
}

/** The latest result of one job on one commit. */
export interface ForgeCheck {
  name: string;
  state: "pending" | "passed" | "failed";
  /** What the job said of itself. */
  summary: string;
  url?: string;
  /** The end of its log, where the forge keeps one. */
  readLog?(): Promise<string | undefined>;
}

/** A review or a comment. */
export interface Remark {
  /** Unique in its pull request. */
  id: string;
  author: string;
  text: string;
  url: string;
  verdict?: "approved" | "changes-requested";
  path?: string;
  line?: number;
}

export interface Rights {
  canPush: boolean;
  /** What will work less well, each with its fix. */
  warnings: string[];
}

/** One repository on GitHub or Gitea. Each method throws a `ForgeError` that names the cause and the fix. */
export interface Forge {
  /** owner/name. */
  readonly repo: string;
  /** Tries what following a pull request has to read. */
  rights(): Promise<Rights>;
  /** Open or not. */
  findPull(branch: string, base: string): Promise<Pull | undefined>;
  openPull(pull: { branch: string; base: string; title: string; body: string }): Promise<Pull>;
  readPull(number: number): Promise<Pull>;
  setBody(number: number, body: string): Promise<void>;
  /** Refuses unless its branch is still at `commit`. */
  merge(number: number, commit: string): Promise<void>;
  checksOf(commit: string): Promise<ForgeCheck[]>;
  /** An author's verdicts come oldest first. */
  remarksOn(number: number): Promise<Remark[]>;
  /** Those of the people who are known to have write access. */
  writersAmong(logins: string[]): Promise<Set<string>>;
}
