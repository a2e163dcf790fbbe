import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { loadSettings } from "../src/config/load.ts";
import type { Snapshot } from "../src/domain/change.ts";
import { keepTrees, snapshotOf } from "../src/tasks/changes/snapshots.ts";
import { Git } from "../src/workspace/git/git.ts";
import { createWorktree, planWorktree } from "../src/workspace/git/worktrees.ts";
import { git, makeRepository } from "./repository.ts";
import type { Row } from "./row.ts";
import { median } from "./stage.ts";

const ROUNDS = 15;
/** Until then git rereads every file of a new checkout. No turn that changes a file is that short. */
const SETTLING = 2500;

/** With the counts for its card, and the ref that keeps it. */
export async function turnSnapshot(): Promise<Row[]> {
  const home = mkdtempSync(join(tmpdir(), "bobbin-bench-"));
  try {
    const checkout = join(home, "shop");
    makeRepository(checkout);
    const env = { PATH: process.env.PATH, HOME: home, BOBBIN_DATA_DIR: "data", DISCORD_TOKEN: "made-up-token" };
    const settings = loadSettings(home, env);
    const { worktree } = await planWorktree(settings, checkout, "bench", undefined);
    await createWorktree(settings, worktree);
    await delay(SETTLING);

    const repository = await Git.open(settings, checkout);
    const size = { files: 0, added: 0, removed: 0, largest: [] };
    let change: Snapshot = { from: worktree.base, tree: "", size };
    const times = { status: [] as number[], snapshot: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      // `git status` gets the same edits in the checkout, as it would refresh the worktree's index for Bobbin.
      for (const folder of [checkout, worktree.path]) {
        appendFileSync(join(folder, `${round}`, "0.txt"), "Edited\n");
        writeFileSync(join(folder, `${round}`, "new.txt"), "New\n");
      }
      const began = performance.now();
      git(checkout, "status");
      const between = performance.now();
      change = await snapshotOf(settings, { ...change, worktree, project: "shop" });
      await keepTrees(repository, { id: "bench", tree: change.tree, steps: [] });
      times.status.push(between - began);
      times.snapshot.push(performance.now() - between);
    }
    if (change.size.files !== 2 * ROUNDS) throw new Error(`The snapshot has ${change.size.files} changed files.`);
    const base = { name: "`git status`", value: median(times.status) };
    return [{ measure: "A turn's snapshot, 20,000 files", value: median(times.snapshot), unit: "ms", base, limit: 3 }];
  } finally {
    rmSync(home, { recursive: true });
  }
}
