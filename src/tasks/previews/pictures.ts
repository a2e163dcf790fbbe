import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Task } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { removeTree, replaceFile, unlessMissing } from "../../workspace/files/files.ts";

/** In its session's private folder, no other session finds them, and they are deleted with the session. */
async function folderOf({ processes }: HostContext, { sessionKey }: Task): Promise<string> {
  return join(await processes.sandbox.folderOf(sessionKey), "previews");
}

const nameOf = ({ tree }: Task, index: number): string => `${tree}-${index}.png`;

/** Those of the task's present tree, by the index of their page. They replace all earlier ones. */
export async function savePictures(host: HostContext, task: Task, pictures: (Uint8Array | undefined)[]): Promise<void> {
  const folder = await folderOf(host, task);
  await removeTree(folder);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const [index, picture] of pictures.entries())
    if (picture) await replaceFile(join(folder, nameOf(task, index)), Buffer.from(picture));
}

export async function findPicture(host: HostContext, task: Task, index: number): Promise<Buffer | undefined> {
  return unlessMissing(readFile(join(await folderOf(host, task), nameOf(task, index))));
}
