import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { deleteHere } from "../deletion/helpers.ts";
import { editingModel, startShop } from "../shipping/shop.ts";
import { call, eventually } from "../support/bot.ts";
import { git, writeFiles } from "../support/repository.ts";
import { textOf } from "../workspace/fixture.ts";

const keptRefs = (checkout) => git(checkout, "for-each-ref", "--format=%(refname)", "refs/bobbin-undone");
const undo = (bot, thread) => eventually(async () => expect(await bot.run(thread, "undo")).toContain("You undid"));
const discard = async (bot, thread) => bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
const keptFolderIn = ({ content }) => /in `(.*)`\.$/.exec(content)[1];

test.each(["a new turn", "Discard"])("undone work outlasts %s by seven days", async (next) => {
  const { bot, checkout, task } = await startShop();
  const { thread } = await task("a.txt", "first");
  bot.owner.say(thread, "[[edit b.txt undone]]");
  await bot.shows(thread, "2 files");
  await undo(bot, thread);
  if (next === "Discard") await discard(bot, thread);
  else bot.owner.say(thread, "[[edit c.txt other]]");

  const [, ref] = /as `(.*)` in the/.exec((await bot.shows(thread, "The undone work is kept")).content);
  expect(git(checkout, "show", `${ref}:b.txt`)).toBe("undone");
  await bot.clock.advance(8 * DAY);
  await eventually(() => keptRefs(checkout) === "");
});

test("Undo keeps a person's edit of a file that the turn had made ignored", async () => {
  const { bot, task, worktrees } = await startShop();
  const { thread } = await task("notes.md", "draft");
  bot.owner.say(thread, "[[edit .gitignore notes.md]]");
  await bot.shows(thread, "`.gitignore` +1");
  writeFiles(worktrees()[0], { "notes.md": "mine\n" });
  await undo(bot, thread);
  expect(textOf(keptFolderIn(await bot.shows(thread, "`notes.md` is kept until")), "notes.md")).toBe("mine\n");
});

test("a merged task that idles keeps its results and an edited copy file, and lets go of what setup made", async () => {
  const { bot, checkout, task, tapMerge, worktrees } = await startShop({
    files: { ".gitignore": "deps\nnode_modules\ndata\nresults\n.env*\n" },
    project: {
      setup: "mkdir deps node_modules data && touch deps/library .env.made",
      copy: [".env.edited", ".env.same"],
    },
  });
  writeFiles(checkout, { ".env.edited": "A=1\n", ".env.same": "B=1\n" });
  const { thread, card } = await task("a.txt", "one");
  const [worktree] = worktrees();
  writeFiles(worktree, { "results/run.csv": "42\n", ".env.edited": "A=2\n" });
  writeFiles(worktree, { ".env.made": "C=1\n", "data/run.csv": "", "deps/.cache/a": "", "node_modules/.tmp/a": "" });
  await tapMerge(card, "Add a");
  await bot.shows(thread, "**Merged**");
  expect(await bot.run(thread, "unfocus")).toContain("Unbound");
  // The clock stands still once the keeping begins, or a slow removal would use up the seven days.
  await eventually(() => {
    if (!existsSync(join(bot.dataDir, "kept"))) bot.clock.advance(HOUR / 4);
    return !existsSync(worktree);
  });

  const folder = keptFolderIn(await bot.shows(thread, "are kept until"));
  expect(readdirSync(folder).sort()).toEqual([".env.edited", ".env.made", "data", "results"]);
  expect(textOf(folder, "results/run.csv")).toBe("42\n");
  await bot.clock.advance(8 * DAY);
  await eventually(() => !existsSync(folder));
});

test("a second try of the set-up keeps a hand edit of a file that it copies again", async () => {
  const { bot, checkout, startTask, worktrees } = await startShop({
    files: { ".gitignore": ".env*\n" },
    project: { setup: "grep -q right .env", copy: [".env.same", ".env"] },
  });
  writeFiles(checkout, { ".env": "wrong\n", ".env.same": "" });
  const thread = await startTask("Look");
  await bot.shows(thread, "has not started");
  writeFiles(worktrees()[0], { ".env": "mine\n" });
  writeFiles(checkout, { ".env": "right\n" });
  bot.owner.say(thread, "Go on");

  await bot.shows(thread, "Done.");
  expect(textOf(keptFolderIn(await bot.shows(thread, "`.env` is kept until")), ".env")).toBe("mine\n");
});

test.each([false, true])("a stash counts as work, and Discard keeps it (confined: %s)", async (sandbox) => {
  const stash = "echo stashed > cart.txt && git -c user.name=A -c user.email=a@example.com stash";
  const { bot, checkout, startTask } = await startShop({
    project: { sandbox },
    config: () => ({ tools: { exec: { ask: "off" } } }),
    script: (request) =>
      request.messages.at(-1).role === "tool" ? editingModel(request) : call("exec", { command: stash }),
  });
  const thread = await startTask("Stash it");
  await bot.shows(thread, "Done.");
  await eventually(async () => expect(await deleteHere(bot.owner, thread)).toContain("is not merged"));

  expect((await discard(bot, thread)).content).toContain("Discarded");
  expect(git(checkout, "log", "--glob=refs/bobbin-discarded", "-p", "-m", "--", "cart.txt")).toContain("+stashed");
  expect(existsSync(join(bot.dataDir, "kept"))).toBe(false);
});
