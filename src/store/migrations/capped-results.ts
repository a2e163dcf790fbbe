import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Tables } from "../tables.ts";
import { entriesFrom } from "../transcript.ts";

/** Formats 1 and 2 called the entry `tool-results-capped` a `squeeze`. */
export async function renameSqueezes({ sessions, entries }: Tables): Promise<void> {
  for (const { key, firstEntry } of await sessions.values()) {
    // Damage before a reset can end the first pass early.
    for (const from of new Set([0, firstEntry])) {
      for await (const [index, entry] of entriesFrom(entries, key, from)) {
        const kind: string = entry.kind;
        if (kind === "squeeze") await entries.set(`${sessionIdOf(key)}/${index}`, { kind: "tool-results-capped" });
      }
    }
  }
}
