import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { startShop } from "../e2e/task-bot.ts";
import { git } from "../support/repository.ts";

test.each(RUNTIMES)("%s: undo and redo step through what a shell did, and the agent knows", async (runtime) => {
  const { bot, spawned, exchange, cardIn, folderOf, read, prompts } = await startShop(runtime, {
    files: { "cart.txt": "total\n", "old.txt": "old\n" },
  });
  const thread = await spawned("[[edit cart.txt first]] [[say One.]]");
  await exchange(
    thread,
    "More\n[[run rm old.txt; mkdir new; echo x > new/x; echo second > cart.txt]] [[say Two.]]",
    "Two.",
  );
  await cardIn(thread, "3 files ·");
  const folder = folderOf(thread);
  const index = git(folder, "rev-parse", "--git-path", "index");
  const gitState = () => [readFileSync(index), git(folder, "rev-parse", "HEAD")];
  const before = gitState();
  const files = () => ["cart.txt", "old.txt", "new/x"].map((name) => read(thread, name));

  expect(await bot.run(thread, "undo")).toContain("You undid the turn");
  expect(files()).toEqual(["first\n", "old\n", undefined]);
  await bot.run(thread, "redo");
  expect(files()).toEqual(["second\n", undefined, "x\n"]);
  expect(await bot.run(thread, "redo")).toContain("There is nothing to redo");
  await bot.run(thread, "undo");
  await cardIn(thread, "1 file ·");
  expect(gitState()).toEqual(before);

  await exchange(thread, "[[say Three.]]", "Three.");
  if (runtime === "acp")
    expect(prompts().at(-1)).toMatch(/undid the turn.*before it: cart.txt, new\/x, old.txt\]\n.*Three/s);
  else {
    const said = bot.model.requests.at(-1).messages.flatMap(({ role, text }) => (role === "assistant" && text) || []);
    expect(said).toEqual(["One."]);
  }
});
