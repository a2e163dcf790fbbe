import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { Scrubber } from "../../src/operations/backup/scrub.ts";
import { secretsAt } from "../../src/tasks/projects/copy-secrets.ts";
import { refuseSecrets } from "../../src/tasks/shipping/secret-files.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { commitFiles, git, makeRepository, writeFiles } from "../support/repository.ts";

const KEY = "a-key-that-must-stay-here";
const hasLfs = findOnPath("git-lfs", loadSettings("/nowhere", { PATH: process.env.PATH })) !== undefined;

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a copied file's key is a secret whatever spaces surround its colon", async () => {
  const folder = scratchFolder();
  writeFiles(folder, { "pay.yml": `api_key\u00a0:\u00a0${KEY}\nother_key:\nport: 3000\n` });
  expect(await secretsAt(folder)).toEqual([KEY]);
});

test.runIf(hasLfs).for(["", "elsewhere"])("a secret in LFS's storage %j reaches no push or backup", async (storage) => {
  const folder = scratchFolder();
  const files = { ".gitattributes": "*.bin filter=lfs -text\n" };
  const { checkout } = makeRepository(folder, { files, hasRemote: false });
  git(checkout, "lfs", "install", "--local", "--skip-repo");
  if (storage) git(checkout, "config", "lfs.storage", storage);
  const settings = loadSettings(folder, { PATH: process.env.PATH, HOME: folder, DISCORD_TOKEN: KEY });
  const repository = await Git.open(settings, checkout);

  const base = commitFiles(checkout, { "plain.bin": "harmless" });
  // The key lies across the end of the first chunk that is read.
  const leaking = commitFiles(checkout, { "dump.bin": `${"\0".repeat(65_530)}${KEY}` });
  expect(git(checkout, "show", "HEAD:dump.bin")).toContain("oid sha256:");
  await expect(refuseSecrets(repository, leaking, [base])).rejects.toThrow("There is a secret in `dump.bin`.");
  const scrubber = await Scrubber.open(repository, join(folder, "index"), [leaking], [base]);
  expect([...scrubber.leftOut]).toEqual(["dump.bin"]);

  // What the base holds is no secret, wherever the change puts it.
  await refuseSecrets(repository, commitFiles(checkout, { "dump.bin": KEY, "notes.txt": KEY }), [leaking]);
});
