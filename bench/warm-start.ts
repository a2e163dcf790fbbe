import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { timeMention } from "./mention.ts";
import { git } from "./repository.ts";
import type { Row } from "./row.ts";
import { Stage } from "./stage.ts";
import { MACHINE, type WarmProject, warmProject } from "./warm-project.ts";

const WAIT_LIMIT = 600_000;

async function timeByHand({ folder }: Stage, { entry }: WarmProject): Promise<number> {
  const [cwd, home] = [join(folder, "by-hand"), join(folder, "home")];
  mkdirSync(home);
  const began = performance.now();
  git(entry.source, "worktree", "add", "--quiet", "--detach", cwd);
  await promisify(execFile)("bash", ["-c", entry.setup], { cwd, env: { ...MACHINE, HOME: home } });
  return performance.now() - began;
}

async function untilSpareIsReady({ dataDir }: Stage): Promise<void> {
  const record = join(dataDir, "warm/shop/spare.json");
  for (const deadline = Date.now() + WAIT_LIMIT; Date.now() < deadline; await delay(200)) {
    const { state } = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : { state: "making" };
    if (state === "ready") return;
    if (state === "failed") break;
  }
  throw new Error("No spare checkout became ready.");
}

export async function warmStart(): Promise<Row[]> {
  const stage = await Stage.open();
  const project = await warmProject(stage.folder);
  try {
    stage.configure({}, [], {}, { projects: { shop: { ...project.entry, channels: [stage.discord.general] } } });
    await stage.launch("bobbin", { ...MACHINE, HOME: stage.folder });
    await timeMention(stage, WAIT_LIMIT);
    const first = project.downloaded();
    // Bobbin pauses before it makes the spare, so the two do not share the processor.
    const byHand = await timeByHand(stage, project);
    const before = project.downloaded();
    await untilSpareIsReady(stage);
    const start: Row = {
      measure: "Mention to the agent's start, with a spare ready",
      value: await timeMention(stage, WAIT_LIMIT),
      unit: "ms",
      base: { name: "`git worktree add` and `setup`", value: byHand },
      limit: 0.1,
    };
    // A real repository downloads from elsewhere.
    if (first === 0) return [start];
    const [value, base] = [(project.downloaded() - before) / 1e6, { name: "the first task", value: first / 1e6 }];
    return [start, { measure: "Bytes downloaded for a second task", value, unit: "MB", base, limit: 0.05 }];
  } finally {
    project.close();
    await stage.close();
  }
}
