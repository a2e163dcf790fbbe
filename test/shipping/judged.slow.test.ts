import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { runProgram } from "../../src/workspace/programs/run-program.ts";
import { eventually } from "../support/bot.ts";
import { commitFiles, git, makeRepository } from "../support/repository.ts";
import { createSite, isAlive } from "../workspace/fixture.ts";
import { inQueue, shellGate, startShop } from "./shop.ts";

test.each([true, false])(
  "a commit that leaves the base during the check stays off it (remote: %s)",
  async (hasRemote) => {
    const gate = shellGate();
    const shop = await startShop({ hasRemote, project: { check: inQueue(gate.line) } });
    const { bot, checkout, remote, task, tapMerge, subjects } = shop;
    if (hasRemote) shop.pushElsewhere({ "key.pem": "secret\n" }, "Leak");
    else commitFiles(checkout, { "key.pem": "secret\n" }, "Leak");
    const { thread, card } = await task("a.txt", "one");
    await tapMerge(card, "Add a");
    await gate.reached();
    if (hasRemote) git(remote, "update-ref", "refs/heads/main", "main~");
    else git(checkout, "reset", "--hard", "main~");
    gate.open();

    await bot.shows(thread, "**Merged**");
    expect(subjects()).toEqual(["Add a", "Begin"]);
    expect(git(hasRemote ? remote : checkout, "ls-tree", "--name-only", "main")).toBe("a.txt\ncart.txt");
  },
);

test("a task's commits all merge, even after somebody has checked them out under another name", async () => {
  const { bot, checkout, remote, task, mergeable, tapMerge, worktrees } = await startShop();
  const { thread } = await task("b.txt", "b");
  git(checkout, "checkout", "-qb", "look", commitFiles(worktrees()[0], {}, "Add b"));
  bot.owner.say(thread, "[[edit c.txt c]]");
  await bot.shows(thread, "2 files");
  await eventually(async () =>
    expect((await tapMerge(await mergeable(thread), "Add both")).content).not.toContain("A turn"),
  );
  await bot.shows(thread, "**Merged**");
  expect(git(remote, "ls-tree", "--name-only", "main")).toBe("b.txt\nc.txt\ncart.txt");
});

test("a remote that never answers holds up no other project, and /stop frees its queue", async () => {
  const connections = new Set();
  const silent = createServer((socket) => {
    connections.add(socket.resume().on("error", () => undefined));
    socket.on("close", () => connections.delete(socket));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void silent.close());
  await once(silent, "listening");
  const { bot, checkout, remote, task, tapMerge, mergeable, subjects } = await startShop();
  const elsewhere = bot.discord.addChannel({ name: "other" });
  const other = {
    source: makeRepository(bot.folder, { name: "other" }).checkout,
    channels: [elsewhere],
    sandbox: false,
  };
  bot.configure({ projects: { shop: { source: checkout, channels: [bot.general], sandbox: false }, other } });
  await bot.restart();
  const { thread, card } = await task("a.txt", "one");

  git(checkout, "remote", "set-url", "origin", `http://127.0.0.1:${silent.address().port}/shop.git`);
  await tapMerge(card, "Add a");
  await eventually(() => connections.size === 1);
  await bot.run(thread, "stop");
  await bot.shows(thread, "It was stopped");
  await eventually(() => connections.size === 0);

  bot.owner.say(bot.general, `${bot.mention} [[edit b.txt two]]`);
  await eventually(() => connections.size === 1);
  await mergeable(bot.owner.say(elsewhere, `${bot.mention} [[edit c.txt three]]`).id);

  git(checkout, "remote", "set-url", "origin", remote);
  await tapMerge(await mergeable(thread), "Add a");
  await bot.shows(thread, "**Merged**");
  expect(subjects()).toEqual(["Add a", "Begin"]);
});

test("a program ends at its deadline, with a helper that ignores the first signal", async () => {
  const { settings, workspace } = createSite();
  const script = `(trap '' TERM; exec sleep 600) & echo $!; wait`;
  const spec = { command: "sh", args: ["-c", script], cwd: workspace };
  const { code, stdout, stderr } = await runProgram(settings, spec, { timeoutMs: 1000 });
  expect([code, stderr]).toEqual([null, "It did not finish within 1s.\n"]);
  await eventually(() => !isAlive(Number(stdout)));
});
