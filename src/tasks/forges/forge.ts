import type { MergeState } from "../../domain/pull-request.ts";

export type MergeResult = "merged" | "queued";

/** A pull request as its forge has it now. */
export interface Pull {
  number: number;
  url: string;
  body: string;
  state: "open" | "merged" | "closed";
  /** The commit at the tip of its branch. */
  head: string;
  /** The branch that it goes into. */
  base: string;
  /** Gitea only: the newest commit of the base that it has. */
  mergeBase?: string;
  /** As far as the pull request itself says. `Forge.mergeStateOf` gives the whole answer. */
  mergeState: MergeState;
  hasConflict: boolean;
  mergeCommit?: string;
}

/** The latest result of one job on one commit. */
export interface ForgeCheck {
  name: string;
  /** `unreadable` stands for all those that the token may not read. */
  state: "pending" | "passed" | "failed" | "cancelled" | "action-required" | "unreadable";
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

export interface Issue {
  author: string;
  title: string;
  body: string;
  isOpen: boolean;
  /** Issues and pull requests share their numbers. */
  isPullRequest: boolean;
}

/** Who wrote a commit, and when. */
export interface Authorship {
  email: string;
  at: number;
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
  /** Those of its branch, also after a merge. */
  commitsOf(number: number): Promise<Authorship[]>;
  setBody(number: number, body: string): Promise<void>;
  /** Refuses unless its branch is still at `commit`. */
  merge(number: number, commit: string): Promise<MergeResult>;
  mergeStateOf(pull: Pull, checks: ForgeCheck[]): Promise<MergeState>;
  checksOf(commit: string): Promise<ForgeCheck[]>;
  /** An author's verdicts come oldest first. A bot's plain comments, such as a preview's link, are left out. */
  remarksOn(number: number): Promise<Remark[]>;
  readIssue(number: number): Promise<Issue | undefined>;
  /** People's plain comments on an issue or a pull request, oldest first. */
  commentsOn(number: number): Promise<Remark[]>;
  /** Those of the people who are known to have write access. */
  writersAmong(logins: string[]): Promise<Set<string>>;
}
