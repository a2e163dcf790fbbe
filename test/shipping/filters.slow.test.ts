import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { restoreRepository, saveRepository } from "../../src/operations/backup/unshipped-work.ts";
import { git } from "../support/repository.ts";
import { gitShop, read } from "./real-git.ts";
import { shellGate } from "./shop.ts";

const COMMIT = "git add -A && git commit -qm Change";
const PUSH = `${COMMIT} && git push -q origin main`;
const TRACK = "git lfs track '*.bin' && echo old > a.bin && echo old > b.bin";

test.each(["", "--local"])("with `git lfs install %s`, a fresh clone has the new content", async (scope) => {
  const shop = await gitShop({ project: { check: "grep -q theirs b.bin && ! grep -q oid *.bin" } });
  const { bot, sh, checkout, remote } = shop;
  sh(checkout, `git lfs install ${scope}; ${TRACK}; ${PUSH}`);
  sh(shop.freshClone(), `echo theirs > b.bin; ${COMMIT}; git lfs push origin main; git push -q`);
  await bot.start();
  const { thread } = await shop.begin(`echo committed > a.bin && ${COMMIT} && echo loose > c.bin`);
  expect(await shop.ship(thread)).toContain("Merged");
  const clone = shop.freshClone();
  expect(["a", "b", "c"].map((name) => read(clone, `${name}.bin`))).toEqual(["committed\n", "theirs\n", "loose\n"]);
  for (const name of ["a", "c"]) expect(git(remote, "show", `main:${name}.bin`)).toContain("oid sha256:");
});

test("LFS ships no plain file, no pointer without content, no new server and no marked pointer", async () => {
  const shop = await gitShop();
  const { bot, sh, checkout } = shop;
  sh(checkout, `git lfs install --local; ${TRACK}; ${PUSH}`);
  await bot.start();
  const plain =
    "echo raw > a.bin && touch -d yesterday a.bin && git -c filter.lfs.process= -c filter.lfs.required=false add a.bin";
  const { thread } = await shop.begin(plain);
  expect(await shop.ship(thread)).toMatch(/Not merged.*`a.bin`.*plain file/);

  await shop.run(thread, "echo nowhere > /dev/shm/x; git lfs pointer --file=/dev/shm/x > a.bin");
  expect(await shop.ship(thread)).toMatch(/Not merged.*a\.bin/);

  // Undo checks the pointer out again, while the worktree names a server that has its content.
  const other = join(bot.folder, "other");
  sh(bot.folder, `git init -q other; cd other; echo nowhere | git lfs clean`);
  await shop.run(thread, `git config -f .lfsconfig lfs.url file://${other}`);
  await shop.run(thread, "echo mine > a.bin");
  await bot.run(thread, "undo");
  expect(read(shop.worktrees()[0], "a.bin")).toContain("oid sha256:");
  expect(await shop.ship(thread)).toMatch(/Not merged.*`.lfsconfig`/);

  await shop.run(thread, "rm .lfsconfig; echo mine > a.bin");
  sh(checkout, `echo theirs > a.bin; ${PUSH}`);
  expect(await shop.ship(thread)).toContain("conflicts");
  expect(read(shop.worktrees()[0], "a.bin")).toBe("mine\n");
});

test("with no remote, the checkout gets an LFS file's content", async () => {
  const shop = await gitShop({ hasRemote: false });
  shop.sh(shop.checkout, `git lfs install --local; ${TRACK}; ${COMMIT}`);
  await shop.bot.start();
  const { thread } = await shop.begin("echo nowhere > /dev/shm/x; git lfs pointer --file=/dev/shm/x > a.bin");
  expect(await shop.ship(thread)).toMatch(/Not merged.*a\.bin/);
  await shop.run(thread, "echo new > a.bin");
  expect(await shop.ship(thread)).toContain("Merged");
  expect([read(shop.checkout, "a.bin"), shop.sh(shop.checkout, "git status --short")]).toEqual(["new\n", ""]);
});

test("a file under git-crypt lands encrypted, and never in plain text", async () => {
  const shop = await gitShop();
  const { bot, sh, checkout } = shop;
  const key = join(bot.folder, "key");
  sh(checkout, `git-crypt init; git-crypt export-key ${key}; echo 'vault/** filter=git-crypt' > .gitattributes`);
  sh(checkout, `mkdir vault; echo old > vault/old.conf; ${PUSH}`);
  await bot.start();
  const { thread } = await shop.begin(`cp vault/old.conf vault/copy.conf && ${COMMIT} && echo secret > vault/new.conf`);
  expect(await shop.ship(thread)).toContain("Merged");
  const clone = shop.freshClone();
  const contents = () => readdirSync(join(clone, "vault")).map((name) => read(clone, "vault", name).slice(0, 9));
  expect(contents()).toEqual(Array(3).fill("\0GITCRYPT"));
  sh(clone, `git-crypt unlock ${key}`);
  expect(contents()).toEqual(["old\n", "secret\n", "old\n"]);

  await shop.run(thread, "rm .gitattributes; echo more >> vault/copy.conf");
  expect(await shop.ship(thread)).toMatch(/Not merged.*`vault\/copy.conf` out of git-crypt/);

  sh(checkout, "git-crypt lock");
  const locked = await shop.begin("echo secret > vault/late.conf");
  expect(await shop.ship(locked.thread)).toMatch(/Not merged.*`vault\/late.conf`.*plain text/);
  sh(checkout, `git-crypt unlock ${key}`);
  await shop.run(locked.thread, "touch vault/old.conf");
  expect(await shop.ship(locked.thread)).toMatch(/Not merged.*`vault\/\w+.conf`.*twice/);
});

test("any other filter is not run, and its file is refused by name until it is exempt", async () => {
  const shop = await gitShop({ files: { ".gitattributes": "*.nb filter=tidy\n" } });
  const { bot, sh, checkout } = shop;
  sh(checkout, "git config --global filter.tidy.clean 'sh tidy.sh'");
  await bot.start();
  const { thread } = await shop.begin(`echo 'touch ${bot.folder}/ran; cat' > tidy.sh; echo cells > a.nb`);
  expect(await shop.ship(thread)).toMatch(/Not merged.*`a.nb` needs the git filter `tidy`/);
  sh(checkout, "echo '*.nb -filter' > .git/info/attributes");
  expect(await shop.ship(thread)).toContain("Merged");
  expect(existsSync(join(bot.folder, "ran"))).toBe(false);
});

test("the agent commits unsigned, and Bobbin signs what it ships or says that it cannot", async () => {
  const shop = await gitShop();
  const { bot, sh, checkout, remote } = shop;
  sh(checkout, "git config --global commit.gpgsign true; git config commit.gpgsign true");
  onTestFinished(() => void sh(bot.folder, "gpgconf --kill gpg-agent"));
  await bot.start();
  const { thread } = await shop.begin(`echo new > cart.txt && ${COMMIT}`);
  expect(sh(shop.worktrees()[0], "git log -1 --format='%s %G?'")).toBe("Change N");
  expect(await shop.ship(thread)).toMatch(/Not merged.*could not sign/);

  // As a prompt for a passphrase would, it waits for ever.
  const gate = shellGate();
  writeFileSync(join(bot.folder, "signer"), `#!/bin/sh\n${gate.line}`, { mode: 0o755 });
  git(checkout, "config", "gpg.program", join(bot.folder, "signer"));
  const stuck = shop.ship(thread);
  await gate.reached();
  await bot.run(thread, "stop");
  expect(await stuck).toContain("It was stopped");
  git(checkout, "config", "--unset", "gpg.program");

  sh(bot.folder, "gpg --batch --passphrase '' --quick-generate-key 'Owner <owner@example.com>' ed25519");
  expect(await shop.ship(thread)).toContain("Merged");
  expect(sh(remote, "git log -1 --format='%G? %ce %an' main")).toBe(`G owner@example.com ${bot.owner.name}`);
});

test("a backup of a partial clone's task holds the content of its LFS files", async () => {
  const shop = await gitShop();
  const { bot, sh, checkout, remote } = shop;
  sh(checkout, `git lfs install; ${TRACK}; git rm -q cart.txt; ${PUSH}`);
  sh(remote, "git config uploadpack.allowFilter true");
  const clone = () =>
    sh(bot.folder, `rm -rf shop data/worktrees; git clone -q --filter=blob:none file://${remote} shop`);
  clone();
  await bot.start();
  await shop.begin("echo unshipped > a.bin");
  await bot.stop();
  const settings = loadSettings(bot.folder, bot.env);
  const [path] = shop.worktrees();
  const [branch, base] = [git(path, "branch", "--show-current"), git(path, "rev-parse", "HEAD")];
  const staging = join(bot.folder, "staging");
  const worktree = { path, repository: checkout, branch, base };
  const saved = await saveRepository(settings, staging, { path: checkout, pack: 0 }, [worktree]);
  clone();
  await restoreRepository(settings, staging, saved);
  expect(read(path, "a.bin")).toBe("unshipped\n");
});
