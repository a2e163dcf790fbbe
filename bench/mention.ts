import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "../src/base/waiting.ts";
import { git, makeRepository } from "./repository.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const ROUNDS = 7;

/** The agent has started when its model gets the first request. */
export async function timeMention({ discord, model }: Stage, waitLimit = 120_000): Promise<number> {
  const started = deferred<number>();
  model.script = () => {
    started.resolve(performance.now());
    return "Done.";
  };
  const began = performance.now();
  const { id } = discord.owner.say(discord.general, `<@${discord.botId}> look`);
  await discord.waitFor(() => discord.messages(id).some(({ content }) => content.includes("No changes")), waitLimit);
  return (await started.promise) - began;
}

export async function mentionToStart(): Promise<Row[]> {
  const stage = await Stage.open();
  try {
    const [checkout, configFile] = [join(stage.folder, "shop"), join(stage.folder, "bobbin.json5")];
    makeRepository(checkout);
    const projects = { shop: { source: checkout, channels: [stage.discord.general] } };
    writeFileSync(configFile, JSON.stringify({ ...JSON.parse(readFileSync(configFile, "utf8")), projects }));
    await stage.launch("bobbin", { PATH: process.env.PATH, HOME: stage.folder });
    const times = { bare: [] as number[], mention: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      const began = performance.now();
      git(checkout, "worktree", "add", "--quiet", join(stage.folder, `bare-${round}`));
      times.bare.push(performance.now() - began);
      times.mention.push(await timeMention(stage));
    }
    const base = { name: "`git worktree add`", value: median(times.bare) };
    const measure = "From a mention to the agent's start, 20,000 files";
    return [{ measure, value: median(times.mention), unit: "ms", base, limit: 1.5 }];
  } finally {
    await stage.close();
  }
}
