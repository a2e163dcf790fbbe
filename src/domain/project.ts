/** A repository that people start tasks on from its channels. */
export interface Project {
  id: string;
  /** A checkout or a git URL. */
  source: string;
  channels: string[];
  /** A coding agent, a native agent or provider/id. */
  agent?: string;
  base?: string;
  start: "mention" | "message";
  /** Paths from the top of the repository. */
  copy: string[];
  setup?: string;
  check?: string;
  fixAttempts: number;
  /** Who reviews a change once it has passed, named as `agent` is. */
  review?: string;
  sandbox: boolean;
  network: string[];
  /** The only way in which it is shipped. */
  ship?: string;
}

/** A URL, or scp's `host:path`, which git takes for one where no slash comes before the colon. */
export function isUrl(source: string): boolean {
  return /^[^/]+:/.test(source);
}
