import { join } from "node:path";
import { built } from "./program.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const AGENT = built("../test/support/scripted-agent.mjs");
const STARTS = 7;

/** From `/acp spawn` to the first answer. The scripted agent starts faster than a real one, so the sandbox weighs more. */
async function startMs(sandbox: boolean): Promise<number> {
  const stage = await Stage.open();
  const { discord } = stage;
  const state = join(stage.folder, "agent");
  const scripted = { command: process.execPath, args: [AGENT], env: { SCRIPTED_HOME: state }, state: [state] };
  stage.configure({}, [], { sandbox, defaultAgent: "scripted", agents: { scripted } });
  await stage.launch("bobbin", { PATH: process.env.PATH, HOME: stage.folder });
  const times: number[] = [];
  while (times.length <= STARTS) {
    const began = performance.now();
    const { content } = await discord.owner.command(discord.general, "acp spawn", { task: "[[say Ready]]" });
    const thread = /<#(\d+)>/.exec(content)?.[1] ?? "";
    const ending = await discord.waitFor(() =>
      discord.messages(thread).find((message) => /\*\*(success|error)\*\*/.test(message.content)),
    );
    if (!ending.content.includes("**success**")) throw new Error(`The agent did not start: ${ending.content}`);
    times.push(performance.now() - began);
    await discord.owner.command(thread, "acp close");
  }
  await stage.close();
  // The first start also loads the runtime.
  return median(times.slice(1));
}

export async function confinedAgentStart(): Promise<Row[]> {
  const base = { name: "unconfined", value: await startMs(false) };
  return [{ measure: "A confined coding agent's start", value: await startMs(true), unit: "ms", base, limit: 1.3 }];
}
