import type { SandboxConfig } from "../../config/sandbox.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import type { GitFolder } from "../git/private/private-git.ts";
import type { ProcessSpec } from "../programs/spec.ts";

/** Shows `source` at `target` inside the sandbox, over whatever else is there. Linux only. */
export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

/** What one session's process may reach. */
export interface Confinement {
  /** The session's key. Processes with one owner share a HOME, a `/tmp` and a localhost. */
  owner: string;
  /** Whose rules for hosts apply, and whose thread hears of a refused one. A probe has none. */
  session?: Session;
  workspace: string;
  worktree?: Worktree;
  /** The workspace and its git folders can only be read. */
  isReadOnly?: boolean;
  /** Its agent's `sandbox` settings. */
  rules: SandboxConfig;
  /** These three add to `rules`. Paths are absolute, and count only if they exist. */
  hosts?: string[];
  write?: string[];
  read?: string[];
  hide?: string[];
  mounts?: Mount[];
  /** Tells the session's thread, for example of a commit that could not be carried over. */
  notify?(text: string): Promise<void>;
  /** Whether nobody asked for a host that was just refused, so that it is not worth telling. */
  isUnwanted?(host: string): Promise<boolean>;
  /** `notify` reaches a terminal instead, which knows nothing of what the thread was told. */
  isInTerminal?: boolean;
}

export interface ConfinedProcess {
  spec: ProcessSpec;
  /** Call it once the process has ended, or if it is not started after all. */
  tidy(): Promise<void>;
}

/** A confinement as real paths. Nothing else is visible, and of two nested paths the inner one decides. */
export interface SandboxRules {
  allowWrite: string[];
  denyWrite: string[];
  denyRead: string[];
  allowRead: string[];
  /** The symbolic links that lead to those paths, each with its target. */
  links: Map<string, string>;
  mounts: Mount[];
  /** Those that are replaced by private ones. */
  gitFolders: GitFolder[];
  /** Files that must not appear. They cannot be blocked beforehand, since git fails on an empty stand-in. */
  removeAfter: string[];
}
