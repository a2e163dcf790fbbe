#!/usr/bin/env node
import { Command, InvalidArgumentError } from "commander";
import { Refusal } from "../src/base/errors.ts";
import { description, version } from "../src/base/version.ts";
import type { Settings } from "../src/config/settings.ts";
import { followProxies } from "../src/proxy/follow.ts";

/** Following a proxy writes to the environment, and the settings may be read twice. */
const givenVariables = { ...process.env };

async function readSettings(): Promise<Settings> {
  const settings = (await import("../src/config/load.ts")).loadSettings(process.cwd(), givenVariables);
  await followProxies(settings.env);
  return settings;
}

async function serve(role: "bot" | "worker", settings: Settings): Promise<void> {
  const [{ run }, { loadSettings }] = await Promise.all([import("./run.ts"), import("../src/config/load.ts")]);
  await run(role, settings, () => loadSettings(process.cwd(), givenVariables));
}

function parsePort(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new InvalidArgumentError("Give a number up to 65535, or 0 for any free port.");
}

// Each command loads its own code, so that `--help` is instant and the bot carries nothing that it does not use.
const program = new Command("bobbin")
  .description(description)
  .version(version)
  .addHelpText("after", "\nSettings come from the environment, and from .env and bobbin.json5 in the working folder.");

program
  .command("demo")
  .description("try Bobbin in a browser, with no Discord account or key")
  .option("--port <number>", "the page's port on this machine", parsePort)
  .option("--scripted", "use the scripted model even if a key or an agent is found")
  .action(async (options: { port?: number; scripted?: boolean }) => (await import("./demo.ts")).runDemo(options));

program
  .command("setup")
  .description("connect Bobbin to Discord and a model, step by step")
  .action(async () => (await import("./setup.ts")).setUp(await readSettings()));

program
  .command("start")
  .description("run the bot")
  .action(async () => {
    let settings = await readSettings();
    if (!settings.env.DISCORD_TOKEN && process.stdin.isTTY && process.stdout.isTTY) {
      await (await import("./setup.ts")).offerSetUp(settings);
      settings = await readSettings();
    }
    await serve("bot", settings);
  });

program
  .command("doctor")
  .description("check the set-up, and say how to mend what is wrong")
  .option("--deep", "also show each agent's cap on tool results")
  .option("--live <channel>", "also try a thread in that channel (id or link), each model and each coding agent")
  .action(async (options: { deep?: boolean; live?: string }) => {
    const isWell = await (await import("./doctor.ts")).runDoctor(readSettings, options);
    process.exitCode = isWell ? 0 : 1;
  });

program
  .command("audit")
  .description("print who did what, and which commands ran, also beside a running bot")
  .option("--json", "one JSON object a line")
  .option("--since <duration>", "how far back, such as 7d (default: all)")
  .action(async (options: { json?: boolean; since?: string }) => {
    const isWhole = await (await import("./audit.ts")).printAudit(await readSettings(), options);
    process.exitCode = isWhole ? 0 : 1;
  });

program
  .command("worker")
  .description("run sessions for a bot on another machine (needs DATABASE_URL)")
  .action(async () => serve("worker", await readSettings()));

program
  .command("terminal <session> [arguments...]")
  .description("continue a confined session in its agent's own CLI, as /acp terminal shows")
  .action(async (session: string, moreArgs: string[]) => {
    const settings = await readSettings();
    const log = await (await import("../src/base/log.ts")).createLogger(settings);
    const { runConfinedCli } = await import("../src/runtimes/acp/terminal/confined-cli.ts");
    process.exitCode = await runConfinedCli(settings, log, session, moreArgs);
  });

program
  .command("backup <file>")
  .description("save the database and unshipped work in one file, also while the bot runs")
  .action(async (file: string) => {
    process.exitCode = (await (await import("./backup.ts")).backUp(await readSettings(), file)) ? 0 : 1;
  });

program
  .command("restore <file>")
  .description("bring a backup back, while the bot is stopped")
  .option("--replace", "move aside the database that is there")
  .action(async (file: string, { replace }: { replace?: boolean }) =>
    (await import("./backup.ts")).restore(await readSettings(), file, replace),
  );

program
  .command("copy-to-postgres")
  .description("copy this machine's SQLite database to DATABASE_URL")
  .option("--worker <name>", "the worker that takes over its sessions (default: BOBBIN_WORKER)")
  .action(async ({ worker }: { worker?: string }) => {
    const settings = await readSettings();
    await (await import("./copy-to-postgres.ts")).copyToPostgres(settings, worker ?? settings.env.BOBBIN_WORKER);
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Refusal ? error.message : error);
  process.exitCode = 1;
}
// A socket that a library leaves open must not keep a stopped bot alive.
process.exit();
