import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { systemClock } from "../src/base/clock.ts";
import { loadSettings } from "../src/config/load.ts";
import { Command } from "../src/workspace/processes/command.ts";
import { Processes } from "../src/workspace/processes/processes.ts";
import { shellSpec } from "../src/workspace/programs/shell.ts";
import type { Row } from "./row.ts";
import { median } from "./stage.ts";

const ROUNDS = 21;

/** As `exec` runs it, in a git checkout, where the sandbox has the most to do. */
export async function sandboxedCommand(): Promise<Row[]> {
  const home = mkdtempSync(join(tmpdir(), "bobbin-bench-"));
  const workspace = join(home, "project");
  const env = { PATH: process.env.PATH, HOME: home, BOBBIN_DATA_DIR: "data", DISCORD_TOKEN: "made-up-token" };
  const settings = loadSettings(home, env);
  const processes = new Processes(settings, pino({ level: "silent" }));
  const confinement = { owner: "bench", workspace, rules: settings.config.agents.defaults.sandbox };
  const time = async (sandboxed: boolean): Promise<number> => {
    const began = performance.now();
    const confined = sandboxed ? await processes.sandbox.confineShell("true", workspace, confinement) : undefined;
    const child = await processes.spawn("bench", confined?.spec ?? shellSpec(settings, "true", workspace));
    const command = new Command(child, systemClock, { keptChars: 1000, maxOutputBytes: 1000 }, confined?.tidy);
    if ((await command.ended).failed) throw new Error(`The command failed: ${command.output.since(0)}`);
    return performance.now() - began;
  };
  try {
    mkdirSync(workspace);
    execFileSync("git", ["init", "--quiet"], { cwd: workspace });
    const times = { plain: [] as number[], sandboxed: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      times.plain.push(await time(false));
      times.sandboxed.push(await time(true));
    }
    const base = { name: "unsandboxed", value: median(times.plain) };
    return [{ measure: "A sandboxed `true`", value: median(times.sandboxed), unit: "ms", base, limit: 4 }];
  } finally {
    await processes.close();
    rmSync(home, { recursive: true });
  }
}
