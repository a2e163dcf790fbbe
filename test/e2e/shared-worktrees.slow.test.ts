import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, startBot } from "../support/bot.ts";
import { createRepository, git, put, textOf } from "../workspace/fixture.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

const folderOf = (bot) => /^worktree (.*worktrees.*)/m.exec(git(bot.workspace, "worktree", "list", "--porcelain"))[1];

test.each(RUNTIMES)("a %s spawn typed in a worktree's thread works in that worktree", async (runtime) => {
  const { bot, spawned } = await startWith(runtime);
  createRepository(bot.workspace);
  const author = await spawned("[[say Done.]]", { worktree: true });
  const how = runtime === "acp" ? "acp spawn" : "subagents spawn";
  await bot.spawned("[[edit a.txt reviewed]] [[say Done.]]", {}, { command: how, at: author });
  expect((await bot.owner.command(author, "session diff")).content).toContain("`a.txt` +1 −1");
  expect(textOf(bot.workspace, "a.txt")).toBe("one\n");
});

test.each(["author", "reviewer"])("a shared worktree stays when the %s is closed first", async (first) => {
  const { bot, spawned } = await startWith("acp");
  createRepository(bot.workspace);
  const author = await spawned("[[say Done.]]", { worktree: true });
  const reviewer = await bot.spawned("[[say Done.]]", {}, { command: "acp spawn", at: author });
  const folder = folderOf(bot);
  await bot.restart();
  const there = [];
  for (const thread of first === "author" ? [author, reviewer] : [reviewer, author]) {
    await bot.run(thread, "acp close");
    there.push(existsSync(folder));
  }
  expect(there).toEqual([true, false]);
});

test("sessions_spawn gives a child a worktree, and names it", async () => {
  let result = "";
  const script = ({ prompt, last }) => {
    if (last.role === "tool") {
      if (JSON.stringify(last).includes("accepted")) result = JSON.stringify(last);
      return "Done.";
    }
    if (prompt.endsWith("delegate")) return call("sessions_spawn", { task: "write", label: "own", worktree: true });
    return prompt.endsWith("\nwrite") ? call("write", { path: "child.txt", content: "hello\n" }) : "Heard.";
  };
  const bot = await startBot({ script, config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } } });
  createRepository(bot.workspace);
  await bot.spawned("delegate");
  const path = git(bot.workspace, "for-each-ref", "--format=%(worktreepath)", "refs/heads/bobbin/own");
  expect(result).toContain("bobbin/own");
  expect([textOf(path, "child.txt"), git(bot.workspace, "status", "--porcelain")]).toEqual(["hello\n", ""]);
});

test("/session diff attaches Latin-1 and binary content unchanged", async () => {
  const bot = await startBot();
  createRepository(bot.workspace);
  const thread = await bot.spawned("hello", { worktree: true });
  const files = { latin: Buffer.from("café\n", "latin1"), binary: Buffer.from([0, 255, 10, 128]) };
  put(folderOf(bot), files);
  writeFileSync(join(bot.folder, "patch"), (await bot.owner.command(thread, "session diff")).files[0].data);
  git(bot.workspace, "apply", join(bot.folder, "patch"));
  expect(Object.keys(files).map((name) => readFileSync(join(bot.workspace, name)))).toEqual(Object.values(files));
});
