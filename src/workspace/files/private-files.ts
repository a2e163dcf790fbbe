import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";
import { unlessMissing } from "./files.ts";

const parentOf = ({ dataDir }: Settings): string => join(dataDir, "private");

/**
 * Where a DM or a private thread keeps its sent files and long results, since a workspace or a worktree can be shared.
 * It lies in the data folder, which is closed to every other session.
 */
export function privateFolderOf(settings: Settings, session: Session): string | undefined {
  const place = privatePlaceOf(session);
  return place && join(parentOf(settings), idFrom(place).slice(0, 12));
}

export async function makePrivateFolder(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export async function allPrivateFolders(settings: Settings): Promise<string[]> {
  const names = (await unlessMissing(readdir(parentOf(settings)))) ?? [];
  return names.map((name) => join(parentOf(settings), name));
}
