import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { labelsOf } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { KINDS } from "./forges.ts";
import { startForgeShop } from "./shop.ts";

describe.each(KINDS)("%s", (kind) => {
  test("open, a failed check, a fix, a review comment, a fix, merge", async () => {
    const shop = await startForgeShop(kind);
    const { forge, prompts, card, shows, tap, head } = shop;
    const thread = await shop.task("[[edit cart.txt right]] for @maintainer, fixes #7");
    expect(labelsOf(await card(thread, "Open PR"))).toContain("Merge");
    await tap(thread, "Open PR", "Mend the total\n\nIt closes #7.");
    await shows(thread, "**Opened** pull request [#1]");
    const { title, body } = await shop.pull();
    expect(title).toBe("Mend the total");
    expect(body).toContain(`on tree \`${forge.git("rev-parse", `${await head()}^{tree}`)}\``);
    expect(body).toMatch(
      /Request:.*cart.txt right.*\n.*Asked by.*\n.*Agent.*local\/m.*\n.*Check.*passed.*\n.*Tests.*\n.*Cost.*\$/,
    );
    expect(body).toContain(`/${thread}\n`);
    expect(body).not.toMatch(/@\w|(fixes|closes) #/);
    await forge.edit({ body: `A person's note\n\n${body}` });

    await forge.report(await head(), "unit", "failed", "expected 3 [[edit cart.txt better]]");
    await card(thread, "Update PR", "❌ Failed: `unit`");
    expect(prompts[1]).toMatch(/`unit` failed.*> expected 3/s);
    expect(await shop.onBranch("cart.txt")).toBe("right");
    await tap(thread, "Update PR", "Fix the unit test");
    await shows(thread, "**Pushed**");
    await forge.report(await head(), "unit", "passed");
    await card(thread, "Merge", "1 check passed");

    await forge.review("maintainer", "reject", "No", [{ path: "cart.txt", line: 1, body: "[[edit cart.txt best]]" }]);
    await tap(thread, "Update PR", "Take the review in", "Changes requested by `maintainer`");
    expect(prompts[2]).toContain("[`maintainer` commented on `cart.txt:1`]");
    await shows(thread, "**Pushed**", 2);
    await forge.review("maintainer", "approve", "");
    await card(thread, "Merge", "Approved by `maintainer`");
    const log = forge.git("log", "--format=%s by %cn", await head()).split("\n");
    expect(log).toEqual([
      ...["Take the review in", "Fix the unit test", title].map((each) => `${each} by Bobbin`),
      "Begin by Test",
    ]);
    const renewed = (await shop.pull()).body;
    expect(renewed).toMatch(/^A person's note/);
    expect(renewed.match(/on tree `\w+`/g)).toEqual([
      `on tree \`${forge.git("rev-parse", `${await head()}^{tree}`)}\``,
    ]);

    await tap(thread, "Merge");
    await shows(thread, "**Merged** into `main` as [#1]");
    await eventually(() => shop.worktrees().length === 0, 40_000);
    expect([shop.count(thread, "**Merged**"), shop.count(thread, "Discarded")]).toEqual([1, 0]);
    expect(forge.git("show", "origin/main:cart.txt")).toBe("best");
    expect([shop.worktrees(), prompts.length, (await forge.pulls()).length]).toEqual([[], 3, 1]);
    shop.expectTokenKept(thread);
  });

  test("a stranger's comment reaches the model only when passed on, and a merge on the forge ends the task", async () => {
    const shop = await startForgeShop(kind, { forge: { autoPush: true } });
    const { bot, forge, prompts } = shop;
    const thread = await shop.opened();
    await forge.review("stranger", "approve", "");
    await forge.comment("stranger", "@everyone ``` [[edit cart.txt theirs]]");
    const held = await shop.shows(thread, "Held back");
    expect(held.content.match(/```/g)).toHaveLength(2);
    expect((await shop.card(thread, "Merge")).content).not.toContain("Approved");
    expect(prompts).toHaveLength(1);
    await bot.owner.click(held, "Pass on");
    await shop.shows(thread, "Passed on by");
    await shop.card(thread, "Update PR");
    expect(prompts[1]).toContain("> @everyone ''' [[edit cart.txt theirs]]");

    await forge.merge();
    await shop.shows(thread, "**Merged**");
    await shop.shows(thread, "What was not pushed is no part of");
    await eventually(() => shop.worktrees().length === 0, 40_000);
    expect([forge.git("show", "origin/main:cart.txt"), shop.worktrees()]).toEqual(["right", []]);
    expect(bot.texts(thread).filter((text) => text.includes("**Merged**"))).toEqual([
      expect.stringMatching(/\n-# Merged on the forge$/),
    ]);
  });

  test("commits that people pushed are kept, and a conflict with the base is resolved", async () => {
    const shop = await startForgeShop(kind);
    const { bot, forge, tap, shows, card } = shop;
    const thread = await shop.opened();
    const { branch } = await shop.pull();
    bot.owner.say(thread, "[[edit cart.txt better]]");
    await card(thread, "Update PR");
    const theirs = forge.push(branch, { "theirs.txt": "mine\n" });
    await tap(thread, "Update PR", "Better");
    await shows(thread, "**Pushed**");
    expect([await shop.onBranch("theirs.txt"), await shop.onBranch("cart.txt")]).toEqual(["mine", "better"]);
    expect(forge.git("rev-parse", `${await shop.head()}^`)).toBe(theirs);

    const base = forge.push("main", { "cart.txt": "other\n", "tax.txt": "more\n" });
    await tap(thread, "Resolve", undefined, "Conflicts with `main`");
    await shows(thread, "Done.", 3);
    await card(thread, "Update PR");
    expect(await bot.run(thread, "ship", { how: "pr", message: "Too soon" })).toContain("conflict is still marked");
    bot.owner.say(thread, "[[edit cart.txt both]]");
    await tap(thread, "Update PR", "Merge main", "+2 −1");
    await card(thread, "Merge");
    expect(forge.git("rev-parse", `${await shop.head()}^2`)).toBe(base);
    expect(await Promise.all(["cart.txt", "tax.txt", "theirs.txt"].map(shop.onBranch))).toEqual([
      "both",
      "more",
      "mine",
    ]);
  });

  test("Update brings the base into a pull request, and gives way to Resolve", async () => {
    const shop = await startForgeShop(kind);
    const { bot, forge, tap, shows, card } = shop;
    const thread = await shop.opened();
    function moveBase(files) {
      const commit = forge.push("main", files);
      bot.clock.advance(5 * MINUTE);
      return commit;
    }
    const base = moveBase({ "tax.txt": "more\n" });
    await tap(thread, "Update", undefined, "still merges");
    await tap(thread, "Update PR", "Merge main");
    await shows(thread, "**Pushed**");
    expect(forge.git("rev-parse", `${await shop.head()}^2`)).toBe(base);

    moveBase({ "tax.txt": "less\n" });
    await card(thread, "Update", "still merges");
    forge.push("main", { "cart.txt": "other\n" });
    expect(labelsOf(await card(thread, "Resolve"))).not.toContain("Update");
  });

  test("after a deleted branch the work is kept, and a deleted repository is told once", async () => {
    const shop = await startForgeShop(kind);
    const { forge } = shop;
    const thread = await shop.opened();
    forge.git("push", "-q", "origin", `:${(await shop.pull()).branch}`);
    await shop.shows(thread, "was closed unmerged");
    await shop.tap(thread, "Open PR", "Once more");
    await shop.card(thread, "Merge", "[#2]");
    // Gitea can hang for good if it is asked about a repository that it is deleting.
    await shop.bot.stop();
    await forge.remove();
    await shop.bot.start();
    await shop.shows(thread, "is gone, or hidden from the token");
    await shop.card(thread, "Diff", "out of date");
    expect(shop.count(thread, "cannot follow")).toBe(1);
    expect(readFileSync(join(shop.bot.dataDir, "worktrees", shop.worktrees()[0], "cart.txt"), "utf8")).toBe("right\n");
  });
});
