import { join } from "node:path";
import { runDoctor } from "../../bin/doctor.ts";
import { loadSettings } from "../../src/config/load.ts";

export const AGENT = { command: process.execPath, args: [join(import.meta.dirname, "../support/scripted-agent.mjs")] };
/** Keeps the tests away from any coding agent that this machine has. */
export const PATH = "/usr/bin:/bin";

export async function doctor(bot, env = {}, options = {}) {
  const lines = [];
  const settings = async () => loadSettings(bot.folder, { ...bot.env, PATH, ...env });
  const isWell = await runDoctor(settings, { print: (line) => lines.push(line), ...options });
  const marked = (mark) => lines.filter((line) => line.startsWith(`  ${mark}`)).map((line) => line.slice(8));
  return { isWell, text: lines.join("\n"), failures: marked("fail"), warnings: marked("warn") };
}
