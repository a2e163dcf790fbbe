import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf } from "../src/base/errors.ts";
import { count } from "../src/base/text.ts";
import type { Settings } from "../src/config/settings.ts";
import { type AuditEntry, oldestFirst } from "../src/domain/audit.ts";
import { startOfPeriod } from "../src/operations/audit/since.ts";
import { describeEntry, type Style } from "../src/operations/audit/wording.ts";
import { readTable } from "../src/store/reader.ts";
import { DAMAGED } from "../src/store/table.ts";
import { openReader } from "./open-reader.ts";

/** JSON escapes line breaks and most control characters. These too could move a terminal's text. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const printable = (value: unknown): string =>
  JSON.stringify(value).replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

const TERMINAL: Style = { person: (id) => `user ${id}`, text: printable };

function asText(entry: AuditEntry): string {
  const { line, facts } = describeEntry(entry, TERMINAL);
  return `${new Date(entry.at).toISOString()} ${[line, ...facts, `in ${entry.place.channelId}`].join(" · ")}`;
}

function asJson({ at, order: _order, audiences: _audiences, ...rest }: AuditEntry): string {
  return printable({ at: new Date(at).toISOString(), ...rest });
}

/** One entry a line, oldest first. Returns whether every entry could be read. */
export async function printAudit(settings: Settings, options: { json?: boolean; since?: string }): Promise<boolean> {
  const since = startOfPeriod(options.since, Date.now());
  const entries: AuditEntry[] = [];
  let damaged = 0;
  const reader = await openReader(settings);
  try {
    for await (const entry of readTable(reader, "audit")) {
      if (entry === DAMAGED) damaged++;
      else if (entry.at >= since) entries.push(entry);
    }
  } finally {
    await reader.close();
  }

  const format = options.json ? asJson : asText;
  const lines = entries.sort(oldestFirst).map((entry) => `${settings.secrets.hide(format(entry))}\n`);
  await pipeline(Readable.from(lines), process.stdout).catch((error: unknown) => {
    // A reader such as `head` has closed the pipe.
    if (codeOf(error) !== "EPIPE") throw error;
  });
  if (damaged > 0) console.error(`Left out ${count(damaged, "damaged row")} of the table audit.`);
  else if (entries.length === 0) console.error(`Nothing is on record${options.since ? " for that time" : ""}.`);
  return damaged === 0;
}
