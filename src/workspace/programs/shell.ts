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
  const spec = pipedSpec(settings, 'exec "$BASH" -c "$1" bash', cwd, env);
  return { ...spec, args: [...spec.args, "bash", line] };
}

/** The same for a line of Bobbin's own, which needs no fresh shell. */
export function pipedSpec(settings: Settings, line: string, cwd: string, env: Record<string, string>): ProcessSpec {
  const bash = findOnPath("bash", settings) ?? findOnPath("/bin/bash", settings);
  if (!bash) throw new Refusal("Commands need bash, which is not on Bobbin's PATH. Install it.");
  return { command: bash, args: ["-c", `${THROUGH_A_PIPE}; ${line}`], cwd, env: { ...UNATTENDED, ...env } };
}
