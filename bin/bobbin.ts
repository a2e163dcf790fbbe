#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { loadSettings } from "../src/config/load.ts";
import type { Settings } from "../src/config/settings.ts";
import { Refusal } from "../src/errors.ts";

const { version, description } = createRequire(import.meta.url)("bobbin/package.json") as Record<string, string>;
const settings = (): Settings => loadSettings(process.cwd(), process.env);

// Each command loads its own code, so that `--help` is instant and the bot carries nothing that it does not use.
const program = new Command("bobbin").description(description ?? "").version(version ?? "");

program
  .command("start")
  .description("run the bot")
  .action(async () => (await import("./run.ts")).run("bot", settings()));

program
  .command("worker")
  .description("run sessions for a bot on another machine (needs DATABASE_URL)")
  .action(async () => (await import("./run.ts")).run("worker", settings()));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Refusal ? error.message : error);
  process.exitCode = 1;
}
// A socket that a library leaves open must not keep a stopped bot alive.
process.exit();
