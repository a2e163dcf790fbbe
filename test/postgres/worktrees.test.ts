import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, hang } from "../support/bot.ts";
import { createRepository, git, put } from "../workspace/fixture.ts";
import { startCluster } from "./cluster.ts";

test("a spawn in a worktree's thread goes to its worker, and its patch crosses the bus byte for byte", async () => {
  const script = (request) => (request.prompt.endsWith("hang") ? hang() : echo(request));
  const cluster = await startCluster({ script, workers: ["a"] });
  const { bot } = cluster;
  const repository = cluster.workspaceOf("a");
  createRepository(repository);
  const author = await bot.spawn("hang", { worktree: true });
  // Idle, so any other spawn would go there.
  await cluster.start("b");
  const reviewer = await bot.spawned("review", {}, { at: author });

  const data = Buffer.from([0xe9, 0, 255, 10]);
  put(/^worktree (.*worktrees.*)/m.exec(git(repository, "worktree", "list", "--porcelain"))[1], { data });
  writeFileSync(join(bot.folder, "patch"), (await bot.owner.command(reviewer, "session diff")).files[0].data);
  git(repository, "apply", join(bot.folder, "patch"));
  expect(readFileSync(join(repository, "data"))).toEqual(data);
});
