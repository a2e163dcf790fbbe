import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { rename, rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { exists } from "../files/files.ts";
import { MB } from "./breach.ts";

export interface DiskSpace {
  size: number;
  free: number;
  /** No session may take what is free below this. */
  floor: number;
}

export async function diskSpaceAt(path: string): Promise<DiskSpace> {
  const { blocks, bavail, bsize } = await statfs(path);
  const size = blocks * bsize;
  return { size, free: bavail * bsize, floor: Math.min(512 * MB, size / 10) };
}

const reserveFileOf = ({ dataDir }: Settings): string => join(dataDir, "disk-reserve");

/** Keeps a file that is given up when the disk is full, so that there is room to stop and discard work. */
export async function ensureReserve(settings: Settings): Promise<void> {
  const file = reserveFileOf(settings);
  if (await exists(file)) return;
  const { free, floor } = await diskSpaceAt(settings.dataDir);
  if (free <= 2 * floor) return;
  // Random, since a file system that compresses would set nothing aside for zeros.
  const chunks = Array<Buffer>(Math.ceil(Math.min(64 * MB, floor / 2) / MB)).fill(randomBytes(MB));
  try {
    await writeFile(`${file}.new`, chunks, { mode: 0o600 });
    await rename(`${file}.new`, file);
  } finally {
    await rm(`${file}.new`, { force: true });
  }
}

export function releaseReserve(settings: Settings): void {
  rmSync(reserveFileOf(settings), { force: true });
}

export async function releaseReserveIfLow(settings: Settings): Promise<void> {
  const { free, floor } = await diskSpaceAt(settings.dataDir);
  if (free < floor) releaseReserve(settings);
}
