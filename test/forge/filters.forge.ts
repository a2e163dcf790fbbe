import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "../support/repository.ts";
import { startForgeShop } from "./shop.ts";

test("a pull request uploads its LFS files, and takes no plain text under git-crypt", async () => {
  const { bot, forge, task, tap, shows, opened, onBranch } = await startForgeShop("github");
  const server = join(bot.folder, "lfs.git");
  git(bot.folder, "init", "-q", "--bare", server);
  forge.push("main", {
    ".gitattributes": "*.bin filter=lfs -text\nvault/** filter=git-crypt\n",
    ".lfsconfig": `[lfs]\nurl = file://${server}\n`,
  });
  const secret = await task("[[edit vault/new.conf secret]]");
  await tap(secret, "Open PR", "Add a secret");
  await shows(secret, "`vault/new.conf` is under git-crypt");
  expect(forge.pulls()).toEqual([]);

  await opened("[[edit a.bin content]]");
  const [, id] = /oid sha256:(\w+)/.exec(await onBranch("a.bin"));
  expect(readFileSync(join(server, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id), "utf8")).toBe("content\n");
});
