import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadSettings } from "../src/config/load.ts";
import { createWorktree, diffWorktree, planWorktree } from "../src/workspace/git/worktrees.ts";
import type { Row } from "./row.ts";

async function secondsToDiff(amount: number): Promise<number> {
  const home = mkdtempSync(join(tmpdir(), "bobbin-bench-"));
  try {
    const project = join(home, "project");
    mkdirSync(project);
    const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
    execFileSync("git", ["init", "--quiet"], { cwd: project });
    execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "--message=Start"], { cwd: project });
    const env = { PATH: process.env.PATH, HOME: home, BOBBIN_DATA_DIR: "data", DISCORD_TOKEN: "made-up-token" };
    const settings = loadSettings(home, env);
    const { worktree } = await planWorktree(settings, project, "bench", undefined);
    await createWorktree(settings, worktree);
    for (let file = 0; file < amount; file++) writeFileSync(join(worktree.path, `${file}.txt`), `File ${file}\n`);
    const began = performance.now();
    const { files } = await diffWorktree(settings, worktree);
    if (files.length !== amount) throw new Error(`The diff has ${files.length} of ${amount} files.`);
    return (performance.now() - began) / 1000;
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** Five times the files should take five times as long. */
export async function manyNewFiles(): Promise<Row[]> {
  const base = { name: "3,000 files", value: await secondsToDiff(3000) };
  return [{ measure: "A diff of 15,000 new files", value: await secondsToDiff(15_000), unit: "s", base, limit: 7.5 }];
}
