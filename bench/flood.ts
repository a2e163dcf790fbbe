import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { built } from "./program.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const AGENT = built("../test/support/scripted-agent.mjs");
const TURNS = 30;
const FLOODS = { tool: "tool calls", say: "text" };

/** A turn in one thread, while a coding agent in another sends as fast as it can. */
export async function besideAFlood(): Promise<Row[]> {
  const stage = await Stage.open();
  const { owner, general } = stage.discord;
  const scripted = { command: process.execPath, args: [AGENT], env: { SCRIPTED_HOME: join(stage.folder, "agent") } };
  stage.configure({}, [], { defaultAgent: "scripted", agents: { scripted } });
  await stage.launch("bobbin");
  const thread = await stage.spawn();

  async function turnMs(): Promise<number> {
    const times: number[] = [];
    while (times.length < TURNS) times.push(await stage.turn(thread));
    return median(times);
  }
  await turnMs();
  const base = { name: "alone", value: await turnMs() };
  const rows: Row[] = [];
  for (const [word, what] of Object.entries(FLOODS)) {
    const { content } = await owner.command(general, "acp spawn");
    const flooded = /<#(\d+)>/.exec(content)?.[1] ?? "";
    const begun = stage.posted(flooded, "Ready");
    owner.say(flooded, `[[say Ready]] [[tool Begin]] [[rush ${word} Infinity]]`);
    await begun;
    await delay(500);
    rows.push({
      measure: `Turn beside an agent's flood of ${what}`,
      value: await turnMs(),
      unit: "ms",
      base,
      limit: 5,
    });
    const began = performance.now();
    const reply = await owner.command(flooded, "stop");
    if (!reply.content.startsWith("Stopped")) throw new Error(`The flood was not running: ${reply.content}`);
    rows.push({ measure: "`/stop` of that flood", value: performance.now() - began, unit: "ms", limit: 1000 });
  }
  await stage.close();
  return rows;
}
