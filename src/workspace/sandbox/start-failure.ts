import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";
import { shellWord } from "../programs/shell.ts";

const PACKAGES = { bwrap: "bubblewrap", nsenter: "util-linux" };

/** The machine is at fault, not the command. */
export class SandboxUnavailable extends Refusal {
  /** The cause, with its fix. */
  readonly problem: string;

  constructor(problem: string) {
    super(`The sandbox cannot start, so the command did not run: ${problem}`);
    this.problem = problem;
  }
}

export const cannotStart = (problem: string): SandboxUnavailable => new SandboxUnavailable(problem);

/** The refusal for a confined process whose output is only the sandbox's own complaint. */
export function startFailureIn(output: string): SandboxUnavailable | undefined {
  return /^(bwrap|nsenter|sandbox-exec): /.test(output) ? cannotStart(explainFailure(output)) : undefined;
}

export function requireProgram(settings: Settings, program: keyof typeof PACKAGES): string {
  const path = findOnPath(program, settings);
  if (path) return path;
  throw cannotStart(
    `${program} is not on Bobbin's PATH. Install it, for example with \`apt install ${PACKAGES[program]}\`.`,
  );
}

/** `root` is where the machine's own files are read. */
export function explainFailure(complaint: string, root = "/"): string {
  return `${quote(complaint.trim())}. ${fixFor(root)}`;
}

function fixFor(root: string): string {
  const setting = (name: string): string | undefined => {
    const file = join(root, "proc/sys", name.replace(".", "/"));
    return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
  };
  if ([".dockerenv", "run/.containerenv"].some((marker) => existsSync(join(root, marker)))) {
    return "The container blocks user namespaces. Start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, as `deploy/compose.yaml` does.";
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    const installation = dirname(createRequire(import.meta.url).resolve("bobbin/package.json"));
    const profile = shellWord(join(installation, "deploy/bwrap.apparmor"));
    return `AppArmor blocks user namespaces. Allow them for bubblewrap: \`sudo cp ${profile} /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\`.`;
  }
  const off = ["kernel.unprivileged_userns_clone=1", "user.max_user_namespaces=15000"].find(
    (assignment) => setting(assignment.replace(/=.*/, "")) === "0",
  );
  if (off)
    return `The kernel has user namespaces turned off. Run \`sudo sysctl -w ${off}\`, and keep it in /etc/sysctl.d.`;
  return "On Linux it needs unprivileged user namespaces: `bwrap --unshare-all --dev-bind / / true` must work for the bot's user.";
}
