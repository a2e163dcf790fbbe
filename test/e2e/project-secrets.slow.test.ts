import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { doctor } from "../cli/run-doctor.ts";
import { startShop } from "../shipping/shop.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { serveRepository } from "../support/git-server.ts";
import { startProject } from "../support/project.ts";
import { git, makeRepository, writeFiles } from "../support/repository.ts";

const TOKEN = "made-up-token-0123456789";

const runs = ({ prompt, messages }) =>
  messages.at(-1).role === "tool" ? `saw ${messages.at(-1).text}` : call("exec", { command: prompt.split("$ ")[1] });

const seenBy = (bot, thread) => JSON.stringify([bot.texts(thread), bot.logs, bot.model.requests]);
const databaseOf = ({ dataDir }) =>
  readdirSync(dataDir)
    .flatMap((name) => (name.startsWith("bobbin.db") ? readFileSync(join(dataDir, name), "latin1") : []))
    .join();

test.each([true, false])(
  "the logins in a checkout's git config reach no model or thread (sandbox: %s)",
  async (sandbox) => {
    const { bot, checkout, remote, startTask } = await startProject({
      project: { sandbox },
      script: runs,
      config: { tools: { exec: { ask: "off" } } },
    });
    git(checkout, "remote", "set-url", "origin", await serveRepository(remote, `bot:${TOKEN}`));
    git(checkout, "config", `url.https://${TOKEN}-2@example.com/.insteadOf`, "example:");
    git(checkout, "config", "http.https://example.com/.extraHeader", `Authorization: Bearer ${TOKEN}-3`);
    writeFiles(checkout, {
      ".git/modules/vendor/lib/HEAD": "ref: refs/heads/main\n",
      ".git/modules/vendor/lib/config": `[remote "origin"]\n\turl = https://bot:${TOKEN}-4@example.com/lib.git\n`,
    });
    const borrowed = '"$(dirname "$(head -n 1 "$(git rev-parse --git-path objects/info/alternates)")")"';
    const folders = sandbox ? `"$(git rev-parse --git-dir)" ${borrowed}` : '"$(git rev-parse --git-common-dir)"';
    const thread = await startTask(`$ git remote -v; git config -l; grep -rhs example.com/ ${folders}; true`);
    await bot.shows(thread, "saw origin");
    expect(seenBy(bot, thread) + databaseOf(bot)).not.toContain(TOKEN);
    // Confined, there is nothing to hide.
    const { text } = bot.model.requests.at(-1).messages.at(-1);
    expect(text.includes("[secret]"), text).toBe(!sandbox);
  },
);

test("the login of /project add is kept out of the database, also where it was stored before", async () => {
  const bot = await startBot();
  const url = await serveRepository(makeRepository(bot.folder).remote, `bot:${TOKEN}`);
  const startsTask = async () => bot.shows(bot.owner.say(bot.general, `${bot.mention} look`).id, "**No changes**");
  expect(await bot.run(bot.general, "project add", { source: url, name: "shop" })).toContain("Added `shop`");
  await bot.restart();
  await startsTask();
  expect(databaseOf(bot)).not.toContain(TOKEN);
  expect((await doctor(bot)).text).toContain("shop: tasks start from");

  await bot.stop();
  const replaceInProjects = async (from, to) => {
    const { adapters, close } = await openSqlite(bot.dataDir);
    const rows = await adapters.meta.query("SELECT key FROM projects WHERE instr(value, ?)", from);
    await adapters.meta.query("UPDATE projects SET value = replace(value, ?, ?)", from, to);
    await close();
    return rows.length;
  };
  expect(await replaceInProjects("http://", `http://bot:${TOKEN}@`)).toBe(1);
  rmSync(join(bot.dataDir, "logins"), { recursive: true });
  await bot.start();
  await startsTask();
  await bot.stop();
  expect(await replaceInProjects(TOKEN, "")).toBe(0);
  await bot.start();
  await bot.run(bot.general, "project remove");
  expect(readdirSync(join(bot.dataDir, "logins"))).toEqual([]);
});

test("a key from a copied file is hidden in a check's output, and a file that holds it does not ship", async () => {
  const { bot, checkout, startTask, mergeable, tapMerge, subjects, worktrees } = await startShop({
    files: { ".gitignore": ".env.local\n", "example.txt": "public-example-key\n" },
    project: {
      copy: [".env.local"],
      fixAttempts: 0,
      check: "cat .env.local; ! test -e red",
    },
  });
  writeFiles(checkout, { ".env.local": `\uFEFFPORT=3000\r\nPAY_KEY="${TOKEN}"\r\nMAP_KEY=public-example-key\r\n` });
  const thread = await startTask("[[edit red yes]]");
  expect((await bot.shows(thread, 'PAY_KEY="[secret]"')).content).toContain("MAP_KEY=public-example-key");
  rmSync(join(worktrees()[0], "red"));
  execFileSync("sed", ["-i.bak", "s/3000/3001/", ".env.local"], { cwd: worktrees()[0] });
  await bot.restart();
  await tapMerge(await mergeable(thread, bot.owner.say(thread, "[[edit cart.txt right]]").id), "Mend it");
  await bot.shows(thread, "There is a secret in `.env.local.bak`");
  expect(subjects()).toEqual(["Begin"]);

  // A new process has run no turn or command that would have taught it the key.
  await mergeable(thread);
  for (const show of [
    async () => bot.owner.clickForReply(await mergeable(thread), "Diff"),
    () => bot.owner.command(thread, "session diff"),
  ]) {
    await bot.restart();
    const { content, files = [] } = await show();
    expect([content, ...files.map(({ data }) => data)].join()).toContain('PAY_KEY="[secret]"');
  }
  await bot.restart();
  await bot.run(thread, "review", { agent: "local/other" });
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("[The diff]")));
  expect(seenBy(bot, thread) + databaseOf(bot)).not.toContain(TOKEN);
});

test("/project add and doctor say where a fork's changes go", async () => {
  const bot = await startBot();
  const { checkout } = makeRepository(bot.folder);
  git(checkout, "remote", "add", "upstream", "https://example.com/acme/shop.git");
  const note = "merges and pull requests go there";
  expect(await bot.run(bot.general, "project add", { source: checkout, name: "shop" })).toContain(note);
  expect((await doctor(bot)).text).toContain(note);
});
