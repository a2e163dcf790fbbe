import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, Refusal } from "../../base/errors.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { withFile } from "../../workspace/files/files.ts";

const LARGEST_TRACE = 2 ** 20;

/** They show nothing of a commit's message or its people. */
const BLIND_COMMANDS = new Set([
  ...["config", "version", "rev-parse", "symbolic-ref", "merge-base"],
  ...["status", "diff", "diff-files", "diff-index", "ls-files", "ls-tree", "grep", "check-ignore", "check-attr"],
]);

/** Makes an empty file for `GIT_TRACE`, alone in a folder that goes with the checkout. */
export async function startGitTrace({ processes }: HostContext, machineKey: string): Promise<string> {
  const path = join(await processes.sandbox.folderOf(machineKey), "git-trace", "log");
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, "", { flag: "wx" });
  return path;
}

/** Whether a traced git command could have read a commit's message. A trace that cannot be read counts as yes. */
export async function mayHaveReadCommit(path: string): Promise<boolean> {
  try {
    return await withFile(path, async (file) => {
      if ((await file.stat()).size > LARGEST_TRACE) return true;
      const commands = (await file.readFile("utf8")).matchAll(/ trace: built-in: git (\S+)/g);
      return [...commands].some(([, name = ""]) => !BLIND_COMMANDS.has(name));
    });
  } catch (error) {
    // The commands may have removed or replaced it.
    if (error instanceof Refusal || codeOf(error)) return true;
    throw error;
  }
}
