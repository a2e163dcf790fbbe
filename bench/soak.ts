import { randomInt } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { DiscordStandIn } from "../playground/discord/stand-in.ts";
import { ScriptedModel } from "../playground/scripted-model.ts";
import { formatDuration } from "../src/base/durations.ts";
import { castOf } from "./soak/cast.ts";
import { Soak, THREADS } from "./soak/storm.ts";

const KILLS_PER_LINE = 20;
const CASES_SHOWN = 5;

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

const { seed, kills, postgres } = new Command("npm run soak --")
  .description("Kills the built bot under traffic and outages, and counts what was lost, repeated or out of order.")
  .option("--seed <text>", "repeats the choices of an earlier run", String(randomInt(1_000_000)))
  .option("--kills <count>", "how many times to kill -9", parseCount, 200)
  .option("--postgres", "runs one bot and two workers on PostgreSQL, and kills any of the four", false)
  .parse()
  .opts<{ seed: string; kills: number; postgres: boolean }>();

function report(name: string, cases: string[]): void {
  console.log(`${name}: ${cases.length}`);
  for (const line of cases.slice(0, CASES_SHOWN)) console.log(`  ${line.replaceAll("\n", " ").slice(0, 300)}`);
}

console.log(`Seed ${seed}: ${THREADS} threads, ${kills} kills, on ${postgres ? "PostgreSQL" : "SQLite"}.`);
const startedAt = Date.now();
const folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-soak-")));
const discord = await DiscordStandIn.start({ rateLimits: true, interactionDeadlineMs: 30_000 });
const model = await ScriptedModel.start(() => "");
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  DISCORD_TOKEN: discord.token,
  DISCORD_API_URL: discord.apiUrl,
  // Most of a run is spent starting, which this shortens from Node 22 on.
  NODE_COMPILE_CACHE: join(folder, "compile-cache"),
};
const cast = await castOf(folder, env, postgres);

async function tidy(): Promise<void> {
  await cast.close();
  await Promise.all([discord.close(), model.close()]);
  rmSync(folder, { recursive: true, force: true });
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => tidy().finally(() => process.exit(1)));

try {
  const soak = new Soak({ seed, folder, discord, model, cast });
  await soak.openThreads();
  await soak.storm(kills, (count) => {
    if (count % KILLS_PER_LINE === 0) console.log(`${count} kills, ${soak.tally().answered.length} answered`);
  });
  const { answered, told, lost, repeated, outOfOrder, unfinished } = await soak.settle();
  await Promise.all(cast.bobbins.map((each) => each.kill()));

  const took = formatDuration(Date.now() - startedAt);
  console.log(`Seed ${seed}: ${kills} kills, ${soak.outages} outages, ${soak.commandsRun.length} commands, ${took}.`);
  console.log(`Answered: ${answered.length}\nGiven up after three interruptions, and told: ${told.length}`);
  report("Lost", lost);
  report("Repeated", repeated);
  report("Out of order", outOfOrder);
  report("Left unfinished", unfinished);
  const complaints = cast.bobbins.flatMap((each) => each.complaints);
  report("Kinds of error logged", [...new Set(complaints)]);
  if ([lost, repeated, outOfOrder, unfinished].flat().length > 0) process.exitCode = 1;
} finally {
  await tidy();
}
