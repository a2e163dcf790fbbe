import { join } from "node:path";
import { built } from "./program.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const AGENT = built("../test/support/scripted-agent.mjs");
const STARTS = 31;

async function openStage(sandbox: boolean): Promise<Stage> {
  const stage = await Stage.open();
  const state = join(stage.folder, "agent");
  const scripted = { command: process.execPath, args: [AGENT], env: { SCRIPTED_HOME: state }, state: [state] };
  stage.configure({}, [], { sandbox, defaultAgent: "scripted", agents: { scripted } });
  await stage.launch("bobbin", { PATH: process.env.PATH, HOME: stage.folder });
  // The first start also loads the runtime.
  await startMs(stage);
  return stage;
}

/** From `/acp spawn` to the first answer. The scripted agent starts faster than a real one, so the sandbox weighs more. */
async function startMs({ discord }: Stage): Promise<number> {
  const began = performance.now();
  const { content } = await discord.owner.command(discord.general, "acp spawn", { task: "[[say Ready]]" });
  const thread = /<#(\d+)>/.exec(content)?.[1] ?? "";
  const ending = await discord.waitFor(() =>
    discord.messages(thread).find((message) => /\*\*(success|error)\*\*/.test(message.content)),
  );
  if (!ending.content.includes("**success**")) throw new Error(`The agent did not start: ${ending.content}`);
  const ms = performance.now() - began;
  await discord.owner.command(thread, "acp close");
  return ms;
}

/** The two take turns, so that a noisy moment hits them alike. */
export async function confinedAgentStart(): Promise<Row[]> {
  const [unconfined, confined] = [await openStage(false), await openStage(true)];
  const times = { unconfined: [] as number[], confined: [] as number[] };
  for (let round = 0; round < STARTS; round++) {
    times.unconfined.push(await startMs(unconfined));
    times.confined.push(await startMs(confined));
  }
  await Promise.all([unconfined.close(), confined.close()]);
  const base = { name: "unconfined", value: median(times.unconfined) };
  return [{ measure: "A confined coding agent's start", value: median(times.confined), unit: "ms", base, limit: 1.3 }];
}
