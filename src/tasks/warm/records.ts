import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import { removeOwnFolder, replaceFile, unlessMissing } from "../../workspace/files/files.ts";
import { resolveLinks } from "../../workspace/files/paths.ts";

// These describe folders of this machine and can all be made again, so they lie beside those, and in no backup.

const shapes = {
  /** The project's last turn. The next task is likely to have the same agent. */
  use: z.object({ at: z.number(), agentId: z.string() }),
  spare: z.object({
    /** Its folder's name, which becomes the id of the task that takes it. */
    name: z.string(),
    repository: z.string(),
    commit: z.string(),
    /** Stands for all that its set-up depends on. */
    version: z.string(),
    state: z.enum(["making", "ready", "failed"]),
    since: z.number(),
  }),
  /** The files that a check makes on the base, and that git does not ignore. */
  "check-output": z.object({ check: z.string(), at: z.number(), files: z.array(z.string()) }),
};
type Name = keyof typeof shapes;
type Records = { [N in Name]: z.output<(typeof shapes)[N]> };
export type Spare = Records["spare"];

const SHAPES: { [N in Name]: z.ZodType<Records[N]> } = shapes;

const folderOf = ({ dataDir }: Settings, project = ""): string => join(dataDir, "warm", project);

export async function listWarmProjects(settings: Settings): Promise<string[]> {
  return (await unlessMissing(readdir(folderOf(settings)))) ?? [];
}

export async function readRecord<N extends Name>(
  settings: Settings,
  project: string,
  name: N,
): Promise<Records[N] | undefined> {
  const text = await unlessMissing(readFile(join(folderOf(settings, project), `${name}.json`), "utf8"));
  return text ? SHAPES[name].parse(JSON.parse(text)) : undefined;
}

/** With no record, it removes the one that there is. */
export async function writeRecord<N extends Name>(
  settings: Settings,
  project: string,
  name: N,
  record: Records[N] | undefined,
): Promise<void> {
  const folder = await resolveLinks(folderOf(settings, project));
  if (!record) return rm(join(folder, `${name}.json`), { force: true });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await replaceFile(join(folder, `${name}.json`), JSON.stringify(record));
}

export function removeRecords(settings: Settings, project: string): Promise<void> {
  return removeOwnFolder(folderOf(settings, project));
}
