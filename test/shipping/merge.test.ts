import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { openStore } from "../../src/store/store.ts";
import { git, writeFiles } from "../support/repository.ts";
import { startShop } from "./shop.ts";

const read = (...path) => readFileSync(join(...path), "utf8");

test.each([
  ["native", "main (local/m)"],
  ["acp", "scripted"],
])("%s: a mention becomes one commit on the base, and the thread goes on from it", async (runtime, agent) => {
  const project = { copy: ["local.env"], setup: "touch ready", check: "test -e ready -a -e local.env" };
  const shop = await startShop({ runtime, project, files: { "cart.txt": "total\n", ".gitignore": "ready\n" } });
  const { bot, remote, checkout } = shop;
  writeFiles(checkout, { "local.env": "private" });
  const { thread, card } = await shop.task("cart.txt", "right total");
  shop.pushElsewhere({ "other.txt": "new\n" }, "Elsewhere");

  const form = await bot.owner.click(card, "Merge");
  expect(form.modal.components[0].component.value).toContain("right total");
  const subject = "Fix $(touch made) `touch made` @everyone";
  await bot.owner.submitModal(form, { message: ` ${subject}\r\n\r\n# Why\r\nIt was wrong.  ` });
  const { content } = await bot.shows(thread, "**Merged**");
  const commit = git(remote, "rev-parse", "main");
  expect(content).toContain(commit.slice(0, 7));
  expect(shop.subjects()).toEqual([subject, "Elsewhere", "Begin"]);
  expect(git(remote, "log", "-1", "--format=%an <%ae>%n%b", "main")).toContain(
    `${bot.owner.name} <${bot.owner.id}@discord.noreply.invalid>\n# Why\nIt was wrong.\n\nAssisted-by: ${agent}`,
  );
  expect(git(remote, "show", "--name-only", "--format=", "main")).toBe("cart.txt");

  const next = await shop.edit(thread, "tax.txt", "added");
  // A spare checkout may be there by now, and is on no branch.
  const listed = git(checkout, "worktree", "list", "--porcelain").matchAll(/^worktree (.*)\n.*\nbranch .*\/bobbin\//gm);
  const [worktree, ...others] = [...listed].map(([, path]) => path);
  expect(others).toEqual([]);
  expect([git(worktree, "rev-parse", "HEAD"), read(worktree, "other.txt")]).toEqual([commit, "new\n"]);
  expect(next.content).toContain("1 file ·");
  await bot.run(thread, "ship", { how: "merge", message: "Add tax" });
  await bot.shows(thread, "**Merged**", 2);
  expect(git(remote, "show", "--name-only", "--format=%s %P", "main")).toBe(`Add tax ${commit}\n\ntax.txt`);
});

test("only an approver merges, and the author is the person who asked", async () => {
  const { bot, remote, checkout, task } = await startShop({ start: false });
  const asker = bot.discord.addPerson("asker");
  bot.configure({
    projects: { shop: { source: checkout, channels: [bot.general], sandbox: false } },
    channels: { discord: { allowFrom: [asker.id], approvers: [bot.owner.id] } },
    people: { [asker.id]: { name: "A Name", email: "a@example.com" } },
  });
  await bot.start();
  const { thread, card } = await task("cart.txt", "right", asker);
  const refusal = `Only an approver may ship a change. Ask <@${bot.owner.id}>.`;
  expect((await asker.clickForReply(card, "Merge")).content).toBe(refusal);
  expect((await asker.command(thread, "ship", { message: "Mine" })).content).toBe(refusal);
  const offered = async (who, place) => (await who.command(place, "help")).content.match(/(?<=<\/)(ship|undo)(?=:)/g);
  expect((await offered(bot.owner, thread)).sort()).toEqual(["ship", "undo"]);
  expect([await offered(asker, thread), await offered(bot.owner, bot.general)]).toEqual([["undo"], null]);

  await bot.owner.submitModal(await bot.owner.command(thread, "ship"), { message: "Fix\n\nFixes: the cart" });
  await bot.shows(thread, "**Merged**");
  expect(git(remote, "log", "-1", "--format=%an <%ae>%n%(trailers)", "main")).toBe(
    "A Name <a@example.com>\nFixes: the cart\nAssisted-by: main (local/m)",
  );
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  onTestFinished(() => database.close());
  const { store } = await openStore(database, { attempt: (_, work) => work() });
  expect(await store.shipments.list()).toMatchObject([
    {
      ...{ project: "shop", how: "merge", isMerged: true, subject: "Fix", commit: git(remote, "rev-parse", "main") },
      ...{ askedBy: { id: asker.id }, approver: { id: bot.owner.id }, agent: "main (local/m)" },
    },
  ]);
});
