import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Check } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { unlessMissing } from "../../workspace/files/files.ts";

/** A log is too large for the change's record. In the session's private folder, it is deleted with the session. */
export async function saveCheckLog(host: HostContext, { key }: Session, tree: string, log: string): Promise<string> {
  const path = join(await host.processes.sandbox.folderOf(key), "check-logs", `${tree}.log`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, log);
  return path;
}

export async function readCheckLog(check: Check | undefined): Promise<string | undefined> {
  return check?.logPath && unlessMissing(readFile(check.logPath, "utf8"));
}
