import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "../src/base/waiting.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";

const FOLDERS = 200;
const FILES_EACH = 100;
const ROUNDS = 7;

function git(cwd: string, ...args: string[]): void {
  const config = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((entry) => ["-c", entry]);
  execFileSync("git", [...config, ...args], { cwd, stdio: "ignore" });
}

/** 20,000 files, packed as after a clone. It has no remote, so nothing is fetched. */
function makeRepository(checkout: string): void {
  for (let folder = 0; folder < FOLDERS; folder++) {
    mkdirSync(join(checkout, `${folder}`), { recursive: true });
    for (let file = 0; file < FILES_EACH; file++)
      writeFileSync(join(checkout, `${folder}`, `${file}.txt`), `File ${folder}/${file}\n`.repeat(50));
  }
  git(checkout, "init", "--quiet");
  git(checkout, "add", "--all");
  git(checkout, "commit", "--quiet", "--message=Start");
  git(checkout, "gc", "--quiet");
}

/** The agent has started when its model gets the first request. */
async function timeMention({ discord, model }: Stage): Promise<number> {
  const started = deferred<number>();
  model.script = () => {
    started.resolve(performance.now());
    return "Done.";
  };
  const began = performance.now();
  const { id } = discord.owner.say(discord.general, `<@${discord.botId}> look`);
  await discord.waitFor(() => discord.messages(id).some(({ content }) => content.includes("**success**")), 120_000);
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
