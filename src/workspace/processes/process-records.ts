import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.ts";
import type { Logger } from "../../base/log.ts";
import { unlessMissing } from "../files/files.ts";
import { type Family, familySchema, type Identity, identitySchema, isSameProcess } from "./process-family.ts";
import { processTable } from "./process-table.ts";

const recordSchema = z.object({ bootId: z.string(), bot: identitySchema, family: familySchema });

/** One small file for each running child, by which the next start finds what a killed bot left. */
export class ProcessRecords {
  readonly #folder: string;
  readonly #log: Logger;
  #self?: { bootId: string; bot?: Identity };

  constructor(dataDir: string, log: Logger) {
    this.#folder = join(dataDir, "processes");
    this.#log = log;
  }

  /** Synchronous, so that a child is on record before anything else happens. */
  save(family: Family): void {
    this.#self ??= { bootId: processTable.bootId(), bot: processTable.find(process.pid) };
    const file = join(this.#folder, family.marker);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify({ ...this.#self, family }), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  remove(name: string): Promise<void> {
    return rm(join(this.#folder, name), { force: true });
  }

  /** The families whose bot is dead. Records from before the last boot are dropped: their pids mean nothing now. */
  async abandoned(): Promise<Family[]> {
    const families: Family[] = [];
    for (const name of (await unlessMissing(readdir(this.#folder))) ?? []) {
      const record = await this.#read(name);
      if (record?.family.marker !== name || record.bootId !== processTable.bootId()) await this.remove(name);
      else if (!isRunning(record.bot)) families.push(record.family);
    }
    return families;
  }

  async #read(name: string): Promise<z.output<typeof recordSchema> | undefined> {
    try {
      return recordSchema.parse(JSON.parse(await readFile(join(this.#folder, name), "utf8")));
    } catch (error) {
      this.#log.warn({ name, cause: messageOf(error) }, "Dropping an unreadable process record");
      return undefined;
    }
  }
}

function isRunning(identity: Identity): boolean {
  const entry = processTable.find(identity.pid);
  return isSameProcess(identity, entry) && !entry?.zombie;
}
