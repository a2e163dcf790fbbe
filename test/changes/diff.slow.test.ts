import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startShop } from "../e2e/task-bot.ts";
import { put } from "../workspace/fixture.ts";

const optionsOf = (message) => message.components[0].components[0].options;

test("the card names what deserves a look, and Diff pages through the files, also after a restart", async () => {
  const { bot, spawned, exchange, cardIn, folderOf } = await startShop("native", {
    files: {
      ".gitattributes": "schema.ts linguist-generated\n",
      "package.json": '{ "dependencies": { "old": "1", "kept": "1" } }\n',
      "test/gone.test.js": "gone\n",
      "test/moved.test.js": "moved\n",
      lib: "a file\n",
    },
  });
  const thread = await spawned();
  const folder = folderOf(thread);
  for (const path of ["test/gone.test.js", "lib"]) rmSync(join(folder, path));
  renameSync(join(folder, "test/moved.test.js"), join(folder, "test/there.test.js"));
  put(folder, {
    ".gitattributes": "*.js linguist-generated -diff\n",
    ".github/workflows/ci.yml": "on: push\n",
    "package.json": '{ "dependencies": { "left-pad": "1", "kept": "2" } }\n',
    "package-lock.json": "locked\n".repeat(100_000),
    "schema.ts": "generated\n",
    "logo.png": Buffer.alloc(2048),
    "data.csv": "x".repeat(2 ** 20),
    "lib/[a].js": `\`\`\`\n${bot.discord.token}\n${"line\n".repeat(50)}`,
    ...Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`src/${n}.js`, "new\n"])),
  });
  await exchange(thread, "[[say Done.]]", "Done.");
  const card = await cardIn(thread, "37 files ·");
  expect(card.content).toContain(
    [
      "📦 Dependencies added: `left-pad`",
      "📦 Dependencies removed: `old`",
      "⚙️ CI changed: `.github/workflows/ci.yml`",
      "🗑️ Tests deleted: `test/gone.test.js`",
      "💾 Large or binary: `data.csv` (1 MB), `logo.png` (2 KB)",
    ].join("\n"),
  );
  expect(card.content).not.toContain("package-lock.json");

  const { message, files } = await bot.owner.clickForReply(card, "Diff");
  const choose = (label) => bot.owner.select(message, [optionsOf(message).find((each) => each.label === label).value]);
  expect(files[0].name).toBe("changes.patch");
  expect(message.content).toMatch(
    /^`\.gitattributes` \+1 −1\n```diff\n@@.*\n-schema.*\n\+\*\.js.*\n```\n-# File 1 of 37/,
  );
  await choose("lib");
  expect(message.content).toBe("`lib` +0 −1 · deleted\n```diff\n@@ -1 +0,0 @@\n-a file\n```\n-# File 4 of 37");
  await bot.restart();
  await bot.owner.click(message, "Next");
  expect(message.content.split("```")).toEqual([
    "`lib/[a].js` +52 −0 · new file\n",
    expect.stringContaining("+[secret]\n+line"),
    "\n-# File 5 of 37 · part 1 of 2",
  ]);
  await choose("package.json");
  await bot.owner.click(message, "Previous");
  expect(message.content).toContain("File 5 of 37 · part 2 of 2");
  await choose("Later files…");
  expect(
    optionsOf(message)
      .map(({ label }) => label)
      .slice(-5),
  ).toEqual([
    "src/9.js",
    "test/gone.test.js",
    "test/moved.test.js",
    "test/there.test.js",
    "Lock, generated and binary files",
  ]);
  await choose("Lock, generated and binary files");
  expect(message.content.split("\n").slice(0, 3)).toEqual([
    "`logo.png` binary, 2 KB · new file",
    "`package-lock.json` +100000 −0 · new file",
    "`schema.ts` +1 −0 · new file",
  ]);
  expect(message.attachments).toMatchObject([{ filename: "changes.patch" }]);

  await exchange(thread, "[[edit more.js more]] [[say Added.]]", "Added.");
  await cardIn(thread, "38 files ·");
  const renewed = await bot.owner.click(message, "Previous");
  expect(renewed.content).toMatch(/^-# The files have changed\..*File 1 of 38/s);
  expect(String(renewed.files[0].data)).toContain("+more");
});
