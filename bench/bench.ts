import { availableParallelism, cpus, totalmem } from "node:os";
import { board } from "./board.ts";
import { manyOpenTasks } from "./collisions.ts";
import { confinedAgentStart } from "./confined-agent.ts";
import { manyNewFiles } from "./diff.ts";
import { besideAFlood } from "./flood.ts";
import { againstTheFloor, onPostgres, requestSize, withHistory, withLongTranscript } from "./latency.ts";
import { listsAndLookUps } from "./lists.ts";
import { heapGrowth, manyStreams } from "./load.ts";
import { requestWithManyTools } from "./many-tools.ts";
import { mentionToStart } from "./mention.ts";
import { mergeAhead } from "./merge-ahead.ts";
import { outsideText } from "./outside-text.ts";
import { findPostgres } from "./postgres-server.ts";
import { formatRow, holds, type Row, TABLE_HEAD } from "./row.ts";
import { sandboxedCommand } from "./sandboxed-command.ts";
import { search } from "./search.ts";
import { turnSnapshot } from "./snapshot.ts";
import { warmStart } from "./warm-start.ts";

const PARTS: Record<string, () => Promise<Row[]>> = {
  floor: againstTheFloor,
  request: requestSize,
  tools: requestWithManyTools,
  streams: manyStreams,
  flood: besideAFlood,
  history: withHistory,
  lists: listsAndLookUps,
  board,
  search,
  transcript: withLongTranscript,
  postgres: onPostgres,
  diff: manyNewFiles,
  mention: mentionToStart,
  merge: mergeAhead,
  warm: warmStart,
  snapshot: turnSnapshot,
  collisions: manyOpenTasks,
  heap: heapGrowth,
  text: outsideText,
  command: sandboxedCommand,
  confined: confinedAgentStart,
};

const asked = process.argv.slice(2);
if (asked.some((name) => !(name in PARTS))) {
  console.error(`Name any of ${Object.keys(PARTS).join(", ")}, or nothing for all of them.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB\n`,
);
console.log(TABLE_HEAD);
for (const [name, measure] of Object.entries(PARTS)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  if (name === "postgres" && !findPostgres()) {
    console.log("| Turn with a worker and PostgreSQL | not measured: PostgreSQL is not installed | | | | |");
    continue;
  }
  for (const row of await measure()) {
    console.log(formatRow(row));
    if (!holds(row)) process.exitCode = 1;
  }
}
