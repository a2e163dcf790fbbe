import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeRepository } from "./repository.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const OPEN_TASKS = 50;
const SHARING = 2;
const ROUNDS = 15;
const WAIT_LIMIT = 120_000;

/** A bot with one project, whose model writes the files that a message lists after "write". */
async function openShop(stage: Stage): Promise<void> {
  const source = join(stage.folder, "shop");
  makeRepository(source, 1);
  stage.configure({}, [], {}, { projects: { shop: { source, channels: [stage.discord.general], sandbox: false } } });
  // Git itself says what it was run for.
  writeFileSync(join(stage.folder, ".gitconfig"), `[trace2]\nnormalTarget = ${join(stage.folder, "git.log")}\n`);
  stage.model.script = ({ prompt, messages }) => {
    const [, content = "", paths = ""] = /write (\S+) to (.*)/.exec(prompt) ?? [];
    if (messages.at(-1)?.role === "tool") return `Wrote ${content}.`;
    return { calls: paths.split(" ").map((path) => ({ name: "write", input: { path, content } })) };
  };
  await stage.launch("bobbin", { PATH: process.env.PATH, HOME: stage.folder });
}

async function shows({ discord }: Stage, thread: string, wanted: string): Promise<void> {
  await discord.waitFor(() => discord.messages(thread).some(({ content }) => content.includes(wanted)), WAIT_LIMIT);
}

async function startTask(stage: Stage, text: string): Promise<string> {
  const { discord } = stage;
  const { id } = discord.owner.say(discord.general, `<@${discord.botId}> ${text}`);
  await shows(stage, id, "**Ready to merge**");
  return id;
}

/** The milliseconds until the answer is posted. It returns once the card is. */
async function timeTurn(stage: Stage, thread: string, round: number): Promise<number> {
  const answered = stage.posted(thread, `Wrote round${round}.`);
  const began = performance.now();
  stage.discord.owner.say(thread, `write round${round} to shared.txt round${round}.txt`);
  const ms = (await answered) - began;
  await shows(stage, thread, `${round + 2} files ·`);
  return ms;
}

const mergesOf = ({ folder }: Stage): number =>
  readFileSync(join(folder, "git.log"), "utf8").split("cmd_name merge-tree").length - 1;

export async function manyOpenTasks(): Promise<Row[]> {
  const [alone, crowded] = [await Stage.open(), await Stage.open()];
  try {
    for (const stage of [alone, crowded]) await openShop(stage);
    const rounds = Array.from({ length: ROUNDS }, (_, round) => `round${round}.txt`);
    const others: string[] = [];
    for (let task = 1; task < OPEN_TASKS; task++) {
      const paths = task <= SHARING ? rounds.join(" ") : `own${task}.txt`;
      others.push(await startTask(crowded, `write task${task} to ${paths}`));
    }
    const opening = "write start to shared.txt";
    const threads = { alone: await startTask(alone, opening), crowded: await startTask(crowded, opening) };

    const before = mergesOf(crowded);
    const times = { alone: [] as number[], crowded: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      times.alone.push(await timeTurn(alone, threads.alone, round));
      times.crowded.push(await timeTurn(crowded, threads.crowded, round));
      // Each turn adds a file to the collision, so the card tells when its merges are over.
      const named = round < 3 ? `round${round}.txt\`` : ` and ${round - 2} more`;
      const card = new RegExp(`<#${threads.crowded}>\n.*${named}\n`);
      const { discord } = crowded;
      const isTold = (thread: string): boolean => discord.messages(thread).some(({ content }) => card.test(content));
      await discord.waitFor(() => others.slice(0, SHARING).every(isTold), WAIT_LIMIT);
    }
    const base = { name: "1 open task", value: median(times.alone) };
    const merges = (mergesOf(crowded) - before) / ROUNDS;
    return [
      {
        measure: `Turn that writes files, ${OPEN_TASKS} open tasks`,
        value: median(times.crowded),
        unit: "ms",
        base,
        limit: 1.5,
      },
      {
        measure: `After it, where ${SHARING} of them share a file with it`,
        value: merges,
        unit: "merges",
        limit: SHARING,
      },
    ];
  } finally {
    await Promise.all([alone.close(), crowded.close()]);
  }
}
