import { Refusal } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "./find-program.ts";
import type { ProcessSpec } from "./spec.ts";

/**
 * Node's pipes are sockets, which `> /dev/stderr` cannot open. So both streams go through one real pipe, which also
 * keeps them in order. Its `cat` ignores SIGTERM, and ends when it has passed everything on.
 */
const THROUGH_A_PIPE = `trap '' TERM; exec > >(exec /bin/cat) 2>&1; trap - TERM`;

const UNATTENDED = {
  // At the first level, bash takes a socket for a remote login and reads ~/.bashrc, where secrets may be exported.
  SHLVL: "1",
  TERM: "dumb",
  NO_COLOR: "1",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
};

/** How to run a shell line with nobody at the keyboard. */
export function shellSpec(
  settings: Settings,
  line: string,
  cwd: string,
  env: Record<string, string> = {},
): ProcessSpec {
  return pipedSpec(settings, { command: requireBash(settings), args: ["-c", line, "bash"], cwd, env });
}

/** The same for any program. */
export function pipedSpec(settings: Settings, { command, args, cwd, env }: ProcessSpec): ProcessSpec {
  const script = `${THROUGH_A_PIPE}; exec "$@"`;
  return {
    command: requireBash(settings),
    args: ["-c", script, "bash", command, ...args],
    cwd,
    env: { ...UNATTENDED, ...env },
  };
}

export function requireBash(settings: Settings): string {
  const bash = findOnPath("bash", settings) ?? findOnPath("/bin/bash", settings);
  if (!bash) throw new Refusal("Commands need bash, which is not on Bobbin's PATH. Install it.");
  return bash;
}

/** Text as one word of a shell line. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
