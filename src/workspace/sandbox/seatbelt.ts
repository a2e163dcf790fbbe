import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { z } from "zod";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import { childEnvironment } from "../programs/child-environment.ts";
import type { SandboxRules } from "./confinement.ts";

/** Where people and their programs keep files. macOS has no mounts, so the rest of the machine stays readable. */
const USERS_FOLDERS = ["/Users", "/Volumes", "/private/tmp", "/private/var/tmp", "/private/var/folders"];

const THREAD = `
  import("node:worker_threads").then(async ({ parentPort, workerData: { library, parameters } }) => {
    parentPort.postMessage((await import(library)).wrapCommandWithSandboxMacOS(parameters));
  });`;

/**
 * Has sandbox-runtime write the shell line that confines `script` on macOS. The library gets a thread of its own,
 * since it blocks, and hands its environment to a helper.
 */
export async function seatbeltLine(
  settings: Settings,
  script: string,
  rules: SandboxRules,
  proxyPort?: number,
): Promise<string> {
  const parameters: MacOSSandboxParams = {
    command: script,
    needsNetworkRestriction: true,
    httpProxyPort: proxyPort,
    allowLocalBinding: true,
    allowUnixSockets: rules.allowWrite,
    // Go verifies certificates through it.
    allowMachLookup: ["com.apple.trustd.agent"],
    readConfig: {
      denyOnly: [],
      literalDenyOnly: [...USERS_FOLDERS, homeOf(settings), ...rules.denyRead],
      literalAllowWithinDeny: [...rules.allowRead, ...rules.allowWrite],
    },
    writeConfig: {
      allowOnly: ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"],
      denyWithinAllow: [],
      literalAllowOnly: rules.allowWrite,
      literalDenyWithinAllow: rules.denyWrite,
    },
  };
  const folder = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime"));
  const library = pathToFileURL(join(folder, "sandbox/macos-sandbox-utils.js")).href;
  const thread = new Worker(THREAD, {
    eval: true,
    execArgv: [],
    env: childEnvironment(settings),
    workerData: { library, parameters },
  });
  const [line] = await once(thread, "message");
  return z.string().parse(line);
}
