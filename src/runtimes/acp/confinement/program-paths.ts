import { isAbsolute } from "node:path";
import type { Settings } from "../../../config/settings.ts";
import { packageOf } from "../../../workspace/sandbox/installations.ts";
import { realPathOf } from "../../../workspace/sandbox/real-path.ts";
import type { Harness } from "../harnesses.ts";
import { allAgentState } from "./state-paths.ts";

const SCRIPT = /\.([cm]?[jt]s|py|sh)$/;

/**
 * What must be readable for the agent to start, even where it is installed in a hidden folder: its program and script,
 * each with the packages or files around it. Bobbin's data and an agent's history are not opened for that.
 */
export function programPathsOf(settings: Settings, { command, args }: Harness): string[] {
  const secret = [settings.dataDir, ...allAgentState(settings)];
  return [command, ...args.filter((arg) => isAbsolute(arg) && SCRIPT.test(arg))].flatMap((file) => {
    const real = realPathOf(file);
    if (!real) return [];
    const around = packageOf(settings, real);
    return secret.includes(around) ? [file] : [file, around];
  });
}
