import type { Place } from "./place.ts";
import type { PreviewSettings } from "./preview.ts";

export const DEFAULT_TIMEOUT_MINUTES = 15;

/** A repository that people start tasks on from its channels. */
export interface Project {
  id: string;
  /** A checkout or a git URL. */
  source: string;
  channels: string[];
  /** A coding agent, a native agent or provider/id. */
  agent?: string;
  /** Who takes a task over at a usage limit, in order, each named as `agent` is. */
  fallback?: string[];
  base?: string;
  start: "mention" | "message";
  /** Each of its tasks begins as with `/plan`. */
  plan?: boolean;
  /** Paths from the top of the repository. */
  copy: string[];
  setup?: string;
  check?: string;
  /** The files that this check made on the base, and that git does not ignore. */
  checkOutput?: { check: string; files: string[] };
  /** For `setup` and for `check`. Older records lack it. */
  timeoutMinutes?: number;
  fixAttempts: number;
  preview?: PreviewSettings;
  /** Globs. Unset: the usual layouts. */
  tests?: string[];
  /** With `false`, no extra check is run to learn what a change's tests show. */
  proof?: boolean;
  /** How long a change must rest before its proof and its pictures. */
  quietSeconds?: number;
  /** Who reviews a change once it has passed, named as `agent` is. */
  review?: string;
  sandbox: boolean;
  network: string[];
  /** The only way in which it is shipped. */
  ship?: string;
}

/** A run of a project's `setup` and `check` on its base, whose result is not yet shown. */
export interface ProjectTrial {
  projectId: string;
  worker: string;
  place: Place;
  startedBy: string;
  startedAt: number;
}

/** A URL, or scp's `host:path`, which git takes for one where no slash comes before the colon. */
export function isUrl(source: string): boolean {
  return /^[^/]+:/.test(source);
}
