import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { conflictsBetween, footprintOf, sharedFiles } from "../../src/tasks/collisions/merges.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { commitFiles, git, makeRepository } from "../support/repository.ts";
import { list } from "./tasks.ts";

async function openRepository() {
  const home = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const { checkout } = makeRepository(home, { files: { "list.txt": list(), "cart.txt": "total\n" }, hasRemote: false });
  const env = { PATH: process.env.PATH, HOME: home, BOBBIN_DATA_DIR: "data", DISCORD_TOKEN: "made-up-token" };
  const real = await Git.open(loadSettings(home, env), checkout);
  const start = git(checkout, "rev-parse", "HEAD");
  return {
    change(files, { from = start, removed } = {}) {
      git(checkout, "checkout", "-q", "--detach", from);
      if (removed) git(checkout, "rm", "-q", removed);
      return { from, tree: commitFiles(checkout, files) };
    },
    /** The files that the cards would name. The order of the two plays no part. */
    async between(one, other) {
      const [ours, theirs] = await Promise.all([one, other].map((change) => footprintOf(real, change)));
      const ask = (a, b, shared) => (shared.length > 0 ? conflictsBetween(real, a, b, shared) : undefined);
      const found = await ask(one, other, sharedFiles(ours, theirs));
      expect(await ask(other, one, sharedFiles(theirs, ours))).toEqual(found);
      return found?.first;
    },
  };
}

const edit = (replaced) => ({ "list.txt": list(replaced) });
const ODD = 'é "x"\n.txt';

test.each([
  ["different parts of one file", [edit({ one: "1" })], [edit({ eight: "8" })], undefined],
  ["the same edit", [edit({ one: "1" })], [edit({ one: "1" })], undefined],
  ["a rename and an edit", [{ "new.txt": list() }, { removed: "list.txt" }], [edit({ one: "1" })], undefined],
  ["a deletion and an edit", [{}, { removed: "list.txt" }], [edit({ one: "1" })], ["list.txt"]],
  ["a file and a folder", [{ docs: "a" }], [{ "docs/secret.md": "b" }], ["docs"]],
  ["two binary files with an odd name", [{ [ODD]: "\0a" }], [{ [ODD]: "\0b" }], [ODD]],
  [
    "one of two shared files",
    [{ ...edit({ one: "1" }), "cart.txt": "a" }],
    [{ ...edit({ eight: "8" }), "cart.txt": "b" }],
    ["cart.txt"],
  ],
])("what collides: %s", async (_, one, other, files) => {
  const { change, between } = await openRepository();
  expect(await between(change(...one), change(...other))).toEqual(files);
});

test("a task on a newer base is not blamed for what the base did", async () => {
  const { change, between } = await openRepository();
  const from = change(edit({ one: "base" })).tree;
  const old = change(edit({ one: "old", eight: "old" }));
  expect(await between(old, change(edit({ one: "base", five: "new" }), { from }))).toBeUndefined();
  expect(await between(old, change(edit({ one: "base", eight: "new" }), { from }))).toEqual(["list.txt"]);
});
