import {
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { PermissionFlagsBits } from "discord.js";
import { expect, test, vi } from "vitest";
import { ScriptedModel } from "../../playground/scripted-model.ts";
import { missingPermissions } from "../../src/discord/inspection.ts";
import { echo, startBot } from "../support/bot.ts";
import { BOBBIN, PATIENCE, runToEnd } from "./command.ts";
import { AGENT, doctor, PATH } from "./run-doctor.ts";

vi.setConfig({ testTimeout: PATIENCE });

/** SQLite's shared-memory file is an index that any reader may rebuild. */
function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return files.sort().map((name) => [name, name.endsWith("-shm") ? "" : readFileSync(join(folder, name), "base64")]);
}

test("a sound set-up passes before, beside and after the bot, and nothing changes", async () => {
  const config = { acp: { agents: { mine: AGENT } }, agents: { defaults: { sandbox: { mode: "all" } } } };
  const bot = await startBot({ start: false, config });
  const before = await doctor(bot);
  expect(before).toMatchObject({ isWell: true, failures: [], warnings: [] });
  expect(before.text).toMatch(
    /intent is on.*`Workshop`.*`local\/m` answers.*`mine`.*opened a session.*trial.*none yet/s,
  );
  expect(existsSync(bot.dataDir)).toBe(false);
  expect(bot.discord.requests.filter(({ method }) => method !== "GET")).toEqual([]);

  await bot.start();
  const thread = await bot.spawned();
  const beside = await runToEnd([...BOBBIN, "doctor"], { cwd: bot.folder, env: { ...bot.env, PATH } });
  expect(beside).toEqual({ code: 0, text: expect.stringContaining("full integrity check") });
  expect(bot.discord.gateway.identifyCount).toBe(1);
  bot.owner.say(thread, "still there?");
  await bot.shows(thread, "echo: still there?");

  const killed = join(bot.folder, "as-if-killed");
  cpSync(bot.dataDir, killed, { recursive: true });
  await bot.stop();
  bot.configure({});
  for (const folder of [bot.dataDir, killed]) {
    const contents = contentsOf(folder);
    expect((await doctor(bot, { BOBBIN_DATA_DIR: folder })).text).toContain("full integrity check");
    expect(contentsOf(folder)).toEqual(contents);
  }
});

test("every fault is listed with its fix, and no secret", async () => {
  const key = "sk-a-key-that-must-stay-hidden";
  const bot = await startBot({
    start: false,
    discord: { messageContentIntent: false },
    script: () => ({ error: { status: 401, message: `bad key ${key}` } }),
    config: ({ discord, general }) => ({
      models: { providers: { local: { apiKey: key } } },
      agents: { defaults: { workspace: "gone", sandbox: { mode: "all" } } },
      acp: { agents: { mine: { command: "no-such-agent" } } },
      channels: {
        discord: {
          guilds: {
            [discord.guildId]: { channels: { [general]: {}, "222222222222222222": {} } },
            "111111111111111111": {},
          },
        },
      },
    }),
  });
  bot.discord.denyBot(bot.general, PermissionFlagsBits.CreatePublicThreads);
  bot.discord.addGuild("Elsewhere");
  const { isWell, text, failures } = await doctor(bot, { PATH: bot.workspace, BOBBIN_DATA_DIR: "bobbin.json5/data" });
  expect(isWell).toBe(false);
  expect(failures).toEqual(
    [
      /Turn on Bot > Message Content Intent/,
      /111111111111111111, a server that the bot is not in. Invite it with https/,
      /`#general` the bot lacks Create Public Threads\./,
      /in `Workshop`\. Discord has no channel 222222222222222222/,
      /HTTP 401.*models\.providers\.local\.apiKey/,
      /`mine` is not installed.*acp\.agents\.mine\.command/,
      /Nothing can answer yet/,
      /gone does not exist/,
      /PATH\. Install it/,
      /Set BOBBIN_DATA_DIR/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(text).toMatch(/skip +`Elsewhere`/);
  expect(text).not.toContain(key);
});

test("a wrong token, no network and a broken config each fail in one line", async () => {
  const bot = await startBot({ start: false });
  const only = (pattern) => [expect.stringMatching(pattern)];
  expect((await doctor(bot, { DISCORD_TOKEN: "wrong" })).failures).toEqual(only(/refused DISCORD_TOKEN/));
  expect((await doctor(bot, { DISCORD_TOKEN: "" })).failures).toEqual(only(/bobbin setup/));
  await bot.discord.close();
  expect((await doctor(bot)).failures).toEqual(only(/127\.0\.0\.1.*Check the network/));
  bot.configure({ budget: { daily: 1 } });
  const { code, text } = await runToEnd([...BOBBIN, "doctor"], { cwd: bot.folder, env: bot.env });
  expect(code).toBe(1);
  expect(text).toMatch(/^Config\n +fail .*budget\.daily.*\n\n1 failure, 0 warnings\.\n$/);
});

test("an administrator lacks no permission", () => {
  expect(missingPermissions({ permissions: PermissionFlagsBits.Administrator })).toEqual([]);
  expect(missingPermissions({ permissions: 0n })).toHaveLength(8);
});

test("a newer format and damage to the history are found", async () => {
  const bot = await startBot();
  await bot.spawned();
  await bot.stop();
  const file = join(bot.dataDir, "bobbin.db");
  const database = new KeyvSqlite({ uri: `sqlite://${file}`, table: "meta" });
  await database.set("format", JSON.stringify({ value: 99 }));
  const [{ end }] = await database.query(
    "SELECT rootpage * (SELECT page_size FROM pragma_page_size) AS end FROM sqlite_schema WHERE name = 'entries'",
  );
  await database.disconnect();
  expect((await doctor(bot)).failures).toEqual([expect.stringMatching(/format 99.*Upgrade Bobbin/)]);

  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(4096, 7), 0, 4096, end - 4096);
  closeSync(descriptor);
  expect((await doctor(bot)).failures).toEqual([expect.stringMatching(/is damaged.*restore a backup/)]);
});

test("--deep gives each cap, and warns only of one that is too low or has no effect", async () => {
  const caps = { auto: undefined, same: 32_000, high: 153_600, low: 31_999, idle: 153_601 };
  const list = Object.entries(caps).map(([id, toolResultMaxChars]) => ({ id, contextLimits: { toolResultMaxChars } }));
  const bot = await startBot({ start: false, config: { agents: { list } } });
  expect((await doctor(bot)).text).not.toContain("characters");
  const { isWell, text, warnings } = await doctor(bot, {}, { deep: true });
  expect(isWell).toBe(true);
  expect(text).toMatch(/`auto`.* 32,000 characters.*automatic.*\n.*`same`.* 32,000 .*\n.*`high`.* 153,600 /);
  expect(warnings).toEqual([
    expect.stringMatching(/^`low`.* 31,999 characters.*below the automatic 32,000/),
    expect.stringMatching(/^`idle`.* 153,600 characters.*no effect/),
  ]);
});

test("with DATABASE_URL, a worker needs no token and the Discord machine no model", async () => {
  const bot = await startBot({ start: false });
  const [closed, password] = [await ScriptedModel.start(echo), "a-long-database-password"];
  await closed.close();
  const DATABASE_URL = `postgres://bobbin:${password}@${new URL(closed.baseUrl).host}/bobbin`;
  const onlyTheDatabase = [expect.stringContaining("DATABASE_URL")];

  expect((await doctor(bot, { DATABASE_URL })).failures).toEqual(onlyTheDatabase);
  expect(bot.model.requests).toEqual([]);
  const worker = await doctor(bot, { DATABASE_URL, DISCORD_TOKEN: "" });
  expect(worker.failures).toEqual(onlyTheDatabase);
  expect(worker.text).toContain("`local/m` answers");
  expect(worker.text).not.toContain(password);
});

test("agents are tried confined by default, and unconfined where the sandbox cannot start", async () => {
  const bot = await startBot({ start: false, config: { acp: { sandbox: undefined, agents: { mine: AGENT } } } });
  const report = (text) => ({ isWell: true, text: expect.stringMatching(text) });
  expect(await doctor(bot)).toMatchObject(report(/opened a session.*trial command/s));
  expect(await doctor(bot, { PATH: bot.workspace })).toMatchObject(
    report(/opened a session.*coding agents will need it/s),
  );
});

test.runIf(process.platform === "linux")("a sandbox that cannot start is found before a project needs it", async () => {
  const bot = await startBot({ start: false });
  symlinkSync("/usr/bin/bwrap", join(bot.workspace, "bwrap"));
  expect(await doctor(bot, { PATH: bot.workspace })).toMatchObject({
    isWell: true,
    text: expect.stringMatching(/coding agents will need it.*apt install util-linux.*Run unconfined/),
  });
  bot.configure({ agents: { defaults: { sandbox: { mode: "all" } } } });
  const { failures } = await doctor(bot, { PATH: bot.workspace });
  expect(failures).toEqual([expect.stringContaining("apt install util-linux")]);
});
