import { lstat } from "node:fs/promises";
import { Refusal } from "../../base/errors.ts";
import { megabytes, quote } from "../../base/text.ts";
import { unlessMissing } from "../files/files.ts";
import { MB } from "./breach.ts";
import { diskSpaceAt } from "./disk-space.ts";

export interface LargeFile {
  path: string;
  bytes: number;
}

/** A snapshot would fill the disk. Without `files`, it would not. */
export class NoRoom extends Refusal {
  override readonly name = "NoRoom";
  readonly files: LargeFile[];

  constructor(largest: LargeFile, others: LargeFile[]) {
    const file = `${quote(largest.path, 100)} (${megabytes(largest.bytes)})`;
    super(`The disk has no room for a snapshot with ${file}. Have the agent delete it, or discard the task.`);
    this.files = [largest, ...others];
  }
}

/** Refuses if copies of the files would take over half of what is free at `target`. Their names are bytes, as Latin-1. */
export async function requireRoomFor(folder: string, names: string[], target: string): Promise<void> {
  const large: LargeFile[] = [];
  for (const name of names.map((each) => Buffer.from(each, "latin1"))) {
    const stats = await unlessMissing(lstat(Buffer.concat([Buffer.from(`${folder}/`), name])));
    const bytes = stats?.isFile() ? Math.min(stats.size, stats.blocks * 512) : 0;
    if (bytes >= MB) large.push({ path: name.toString(), bytes });
  }
  if (large.length === 0) return;
  const { size, free } = await diskSpaceAt(target);
  if (size === 0) return;
  let needed = 0;
  const excess: LargeFile[] = [];
  for (const file of large.sort((a, b) => a.bytes - b.bytes)) {
    needed += file.bytes;
    if (needed > free / 2) excess.push(file);
  }
  const largest = excess.pop();
  if (largest) throw new NoRoom(largest, excess);
}
