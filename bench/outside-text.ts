import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as pause } from "node:timers/promises";
import { systemClock } from "../src/base/clock.ts";
import { compute } from "../src/base/compute.ts";
import { Refusal } from "../src/base/errors.ts";
import { unquote } from "../src/base/text.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { paginate } from "../src/discord/markdown/pages.ts";
import { firingsOf } from "../src/features/schedules/when.ts";
import { hunksBetween } from "../src/runtimes/acp/hunks.ts";
import { HTML_TO_TEXT } from "../src/tools/builtin/html-text.ts";
import type { FileChange } from "../src/tools/builtin/patch/change.ts";
import { parseEnvelope } from "../src/tools/builtin/patch/envelope.ts";
import { parseUnifiedDiff } from "../src/tools/builtin/patch/unified.ts";
import { sessionsHistoryTool } from "../src/tools/builtin/sessions-history.ts";
import { decodeText, LARGEST_FILE_BYTES } from "../src/tools/builtin/text-file.ts";
import { covers } from "../src/tools/policy.ts";
import type { Row } from "./row.ts";

/** The longest that the worst known texts hold the event loop, in this process. */
export async function outsideText(): Promise<Row[]> {
  const context = { clock: systemClock, turn: { signal: new AbortController().signal } };
  const file = Buffer.alloc(LARGEST_FILE_BYTES, "a\n").toString();
  const crlfFile = Buffer.alloc(LARGEST_FILE_BYTES - 1, "a\r\n");
  const hunk = `${" a\n".repeat(5000)}-b\n+c\n`;
  const apply = ([change]: FileChange[]): unknown => change?.rewrite?.(file, context);
  const cases: Record<string, () => unknown> = {
    "nested HTML": () => compute(HTML_TO_TEXT, { html: "<div>x".repeat(350_000), base: "http://localhost" }, context),
    "unified diff": async () => apply(await parseUnifiedDiff(`--- a/f\n+++ b/f\n@@ -1 +1 @@\n${hunk}`)),
    "patch envelope": () => apply(parseEnvelope(`*** Begin Patch\n*** Update File: f\n${hunk}*** End Patch`)),
    "CRLF file": async () => {
      const { text, encode } = decodeText({ path: "f", relative: "f" }, crlfFile);
      // An edit waits for its search here.
      await pause(5);
      encode(text);
    },
    "agent's diff": () => hunksBetween("a\n".repeat(100_000), "a\nb\n".repeat(50_000)),
    "Markdown table": () => paginate(`a|b\n-|-\n${"é|\n".repeat(9990)}`),
    "plain text": () => plain(file),
    "quoted name": () => unquote(`"${" ".repeat(5998)}x`),
    "policy pattern": () => covers([`${"*s".repeat(3000)}x`], sessionsHistoryTool),
    cron: () => firingsOf("0 0 31 2,4,6 *", "Europe/Berlin", Date.now(), 5),
  };
  let worst = { name: "", ms: 0 };
  for (const [name, work] of Object.entries(cases)) {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await pause(10);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    await pause(10);
    delay.disable();
    if (delay.max / 1e6 > worst.ms) worst = { name, ms: delay.max / 1e6 };
  }
  return [
    { measure: `Event loop held by outside text (worst: ${worst.name})`, value: worst.ms, unit: "ms", limit: 200 },
  ];
}
