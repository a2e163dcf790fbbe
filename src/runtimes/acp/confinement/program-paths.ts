import { realpath } from "node:fs/promises";
import { dirname, isAbsolute } from "node:path";
import { unlessMissing } from "../../../workspace/files/files.ts";
import { isWithin } from "../../../workspace/files/paths.ts";
import type { Harness } from "../harnesses.ts";

const SCRIPT = /\.([cm]?[jt]s|py|sh)$/;

/**
 * What must be readable for the agent to start, even where it is installed in a hidden folder: its program and script,
 * each with the packages or files around it. A folder that holds one of `secret` is not opened for that.
 */
export async function programPathsOf({ command, args }: Harness, secret: string[]): Promise<string[]> {
  const named = [command, ...args.filter((arg) => isAbsolute(arg) && SCRIPT.test(arg))];
  const real = await Promise.all(named.map((file) => unlessMissing(realpath(file))));
  const paths = [...named, ...real].flatMap((file) => {
    if (!file) return [];
    const folder = /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? dirname(file);
    return secret.some((path) => isWithin(folder, path)) ? file : folder;
  });
  return [...new Set(paths)];
}
