import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { git, makeRepository } from "../support/repository.ts";
import { gitShop, read } from "./real-git.ts";

const COMMIT = "git add -A && git commit -qm Change";
const PUSH = `${COMMIT} && git push -q origin main`;
const SUBMODULE = "git -c protocol.file.allow=always submodule -q";

/** A colleague has added `lib`, which has `deep` in it. The checkout has fetched neither. */
async function shopWithSubmodule(options) {
  const shop = await gitShop(options);
  const { bot, sh } = shop;
  makeRepository(bot.folder, { name: "deep", files: { "deep.txt": "deep\n" } });
  const lib = makeRepository(bot.folder, { name: "lib", files: { "lib.txt": "one\n" } });
  sh(lib.checkout, `${SUBMODULE} add ../deep.git deep; ${PUSH}`);
  const colleague = shop.freshClone();
  sh(colleague, `${SUBMODULE} add ../lib.git vendor/lib; ${PUSH}`);
  return { ...shop, lib, colleague };
}

test("a submodule is filled, follows the base, and an edit in it is named as left out", async () => {
  const shop = await shopWithSubmodule({ project: { check: "cat vendor/lib/lib.txt vendor/lib/deep/deep.txt" } });
  const { bot, sh, lib, colleague } = shop;
  await bot.start();
  const edits = "echo mine > vendor/lib/new.txt; echo mine > vendor/lib/deep/deep.txt";
  const { thread, card } = await shop.begin(
    `git submodule update --init --recursive && git status -s && { ${edits}; }`,
  );
  expect(card.content).toContain(
    "Left out, as it is inside a submodule: `vendor/lib/new.txt`, `vendor/lib/deep/deep.txt`",
  );

  lib.pushElsewhere({ "lib.txt": "two\n" });
  sh(colleague, `git -C vendor/lib pull -q; ${PUSH}`);
  await shop.run(thread, "echo new > cart.txt");
  expect(await shop.ship(thread)).toContain("Merged");
  const [worktree] = shop.worktrees();
  expect(["lib.txt", "new.txt"].map((name) => read(worktree, "vendor/lib", name))).toEqual(["two\n", "mine\n"]);
  expect(read(shop.freshClone(), "vendor/lib/lib.txt")).toBe("two\n");

  sh(colleague, `git pull -q; git rm -q vendor/lib; ${PUSH}`);
  bot.owner.say(thread, "[[run rm vendor/lib/new.txt; echo deep > vendor/lib/deep/deep.txt; echo again > cart.txt]]");
  await bot.shows(thread, /Check failed.*1 file ·|1 file ·.*Check passed/s);
  await shop.ship(thread);
  await eventually(() => !existsSync(join(worktree, "vendor/lib/lib.txt")));
  expect(sh(worktree, "git status --short")).toBe("M cart.txt");
});

test("a submodule that a clone could not get is refused, and one out of reach is named", async () => {
  const shop = await shopWithSubmodule();
  const { bot, sh, lib } = shop;
  sh(bot.folder, "mv deep.git away.git");
  await bot.start();
  const { thread, card } = await shop.begin("git config -f .gitmodules submodule.vendor/lib.url ../other.git");
  expect(card.content).toContain("Empty, as Bobbin could not fetch the submodule: `vendor/lib/deep`");
  expect(await shop.ship(thread)).toMatch(/Not merged.*`vendor\/lib`.*address/);

  const inside = join(shop.worktrees()[0], "vendor/lib");
  sh(inside, "echo two > lib.txt; git commit -qam Two");
  await shop.run(thread, "git checkout -q .gitmodules");
  expect(await shop.ship(thread)).toMatch(/Not merged.*`vendor\/lib`.*Push it there first/);
  sh(inside, `git push -q ${lib.remote} HEAD:main`);
  expect(await shop.ship(thread)).toContain("Merged");
  sh(bot.folder, "mv away.git deep.git");
  expect(read(shop.freshClone(), "vendor/lib/lib.txt")).toBe("two\n");
});

test("the files of a nested repository are part of the change, and Discard keeps them", async () => {
  const shop = await gitShop();
  const { bot, checkout } = shop;
  await bot.start();
  const scaffold = (name) =>
    `git init -q ${name} && (cd ${name} && echo ${name} > a.txt && echo out > .gitignore && touch out && ${COMMIT} &&
     git config core.fsmonitor 'touch ${bot.folder}/ran')`;
  const { thread } = await shop.begin(
    `${scaffold("staged")} && ${COMMIT} && ${scaffold("widget")} && git init -q widget/inner && touch widget/inner/b.txt`,
  );
  expect(await shop.ship(thread)).toContain("Merged");
  expect(git(shop.freshClone(), "ls-files").split("\n")).toEqual([
    ...["cart.txt", "staged/.gitignore", "staged/a.txt", "widget/.gitignore", "widget/a.txt", "widget/inner/b.txt"],
  ]);

  await shop.run(thread, scaffold("late"));
  await bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
  await eventually(() => shop.worktrees().length === 0);
  const kept = git(checkout, "for-each-ref", "--format=%(refname)", "refs/bobbin-discarded");
  expect([git(checkout, "show", `${kept}:late/a.txt`), existsSync(join(bot.folder, "ran"))]).toEqual(["late", false]);
});

test.each(["blob:none", "tree:0"])("a partial clone (%s) works once the base has moved", async (filter) => {
  const shop = await gitShop({ project: { check: "test -e sub/early.txt" } });
  const { bot, sh, checkout, remote } = shop;
  sh(remote, "git config uploadpack.allowFilter true");
  sh(bot.folder, `rm -rf shop; git clone -q --filter=${filter} file://${remote} shop`);
  shop.pushElsewhere({ "sub/early.txt": "early\n" });
  sh(checkout, "git fetch -q");
  await bot.start();
  const { thread } = await shop.begin(`echo new > cart.txt && ${COMMIT}`);
  shop.pushElsewhere({ "sub/late.txt": "late\n" });
  expect(await shop.ship(thread)).toContain("Merged");
  expect([shop.onBase("cart.txt"), read(shop.worktrees()[0], "sub/late.txt")]).toEqual(["new", "late\n"]);
});
