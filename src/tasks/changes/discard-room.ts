import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import { count, megabytes, quote } from "../../base/text.ts";
import type { Snapshot } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import { removeTree } from "../../workspace/files/files.ts";
import { unversionedWorkIn } from "../../workspace/git/unversioned-files.ts";
import { diskSpaceAt, releaseReserveIfLow } from "../../workspace/limits/disk-space.ts";
import { type LargeFile, NoRoom } from "../../workspace/limits/room-for-files.ts";
import { sizeOnDisk } from "../../workspace/limits/session-disk.ts";
import type { TaskHost } from "../context.ts";
import { takeSnapshot } from "./snapshots.ts";

const FILES_NAMED = 5;

/** A discard is how people free a full disk. So large files that there is no room to keep are deleted, and named. */
export async function snapshotForDiscard(host: TaskHost, session: Session, task: Task): Promise<Snapshot> {
  await releaseReserveIfLow(host.settings);
  await deleteAndTell(host, session, task, await ignoredFilesInTheWay(host, task));
  try {
    return await takeSnapshot(host, task);
  } catch (error) {
    if (!(error instanceof NoRoom)) throw error;
    await deleteAndTell(host, session, task, error.files);
    return takeSnapshot(host, task);
  }
}

/** They would only be moved, and so keep the disk full for as long as they are kept. */
async function ignoredFilesInTheWay({ settings }: TaskHost, { worktree }: Task): Promise<LargeFile[]> {
  const { free, floor } = await diskSpaceAt(worktree.path);
  if (free >= 2 * floor) return [];
  const files: LargeFile[] = [];
  for (const path of await unversionedWorkIn(settings, worktree))
    files.push({ path, bytes: await sizeOnDisk(settings, [join(worktree.path, path)]) });
  return files.filter(({ bytes }) => bytes >= floor);
}

async function deleteAndTell(host: TaskHost, session: Session, task: Task, files: LargeFile[]): Promise<void> {
  if (files.length === 0) return;
  const names = files.slice(0, FILES_NAMED).map(({ path, bytes }) => `${quote(path, 100)} (${megabytes(bytes)})`);
  if (files.length > FILES_NAMED) names.push(count(files.length - FILES_NAMED, "other large file"));
  const text = `⚠️ The disk is too full to keep ${names.join(", ")}. Restore brings back only the rest.`;
  // Its thread has been unbound by now.
  const nearest = await host.sessions.nearestPlaceOf(session);
  const channelId = (await host.store.bindings.lastThreadOf(session.key)) ?? nearest.channelId;
  const place = channelId === nearest.channelId ? nearest : { ...nearest, channelId, parentId: nearest.channelId };
  await host.poster.post(`not-kept/${idFrom(task.id, text, host.clock.now())}`, place, { kind: "notice", text });
  for (const { path } of files) await removeTree(join(task.worktree.path, path));
}
