import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";

export function cannotStart(cause: string): Refusal {
  return new Refusal(`The sandbox cannot start, so the command did not run: ${cause}`);
}

/** The refusal for a confined process whose output is only the sandbox's own complaint. */
export function startFailureIn(output: string): Refusal | undefined {
  return /^(bwrap|apply-seccomp|sandbox-exec): /.test(output) ? cannotStart(explainFailure(output)) : undefined;
}

export function explainFailure(complaint: string): string {
  return `${quote(complaint)}. On Linux it needs unprivileged user namespaces, which a container's or AppArmor's profile may have to allow.`;
}

export function missingRequirement(settings: Settings, needsNetwork: boolean): string | undefined {
  if (process.platform !== "linux" && process.platform !== "darwin") return "The sandbox needs Linux or macOS.";
  if (process.platform === "linux" && !findOnPath("bwrap", settings)) {
    return "bubblewrap (bwrap) is not on Bobbin's PATH. Install it, for example with `apt install bubblewrap`.";
  }
  if (needsNetwork && !canReachProxy(settings)) {
    return "socat, which carries its network, is not on Bobbin's PATH. Install it, for example with `apt install socat`.";
  }
  return findOnPath("bash", settings) ? undefined : "bash is not on Bobbin's PATH. Install it.";
}

export function canReachProxy(settings: Settings): boolean {
  return process.platform !== "linux" || findOnPath("socat", settings) !== undefined;
}
