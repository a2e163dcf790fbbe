import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { openWatched } from "../reliability/store.ts";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

test("/acp terminal ends the process, and the next message knows what was done there", async () => {
  const { bot, home, spawned, exchange, configure, living } = await startAcpBot();
  // Under gemini's name, with a CLI that adds a word to the conversation.
  const command = join(bot.folder, "gemini");
  const cli = `sed -i 's/"apple"/"apple","pear"/' ${home}/sessions/$2`;
  const script = `#!/bin/sh\nif [ "$1" = --resume ]; then ${cli}; else exec ${process.execPath} ${SCRIPTED_AGENT}; fi`;
  writeFileSync(command, script, { mode: 0o755 });
  configure({ acp: { agents: { gemini: { command, env: { SCRIPTED_HOME: home } } } } });
  await bot.restart();
  const thread = await spawned("[[say apple]]", { agent: "gemini" });

  const reply = await bot.owner.command(thread, "acp terminal");
  expect(reply.ephemeral).toBe(true);
  expect(living()).toEqual([]);
  expect(reply.content).toContain("`SCRIPTED_HOME`");
  const [, line] = /```sh\n(.*)\n```/.exec(reply.content);
  expect(line).toMatch(new RegExp(`^cd ${bot.workspace} && ${command} --resume \\S+$`));
  await bot.run(thread, "acp model");
  expect(living()).toHaveLength(1);
  execSync(line);
  await exchange(thread, "[[recall]]", "Recalled: apple, pear");
});

test("/acp terminal says why it cannot, and leaves the agent running", async () => {
  const { bot, spawn, called, living } = await startAcpBot();
  const thread = await spawn();
  await called("session/new");
  expect(await bot.run(thread, "acp terminal")).toContain("no conversation yet");
  bot.owner.say(thread, "[[hang]]");
  await called("session/prompt");
  expect(await bot.run(thread, "acp terminal")).toContain("at work");
  await bot.run(thread, "acp cancel");
  expect(await bot.run(thread, "acp terminal")).toContain("no way to continue a conversation of `scripted`");
  expect(living()).toHaveLength(1);
});

test("/acp terminal does not call an agent busy whose answer is there, also on a slow disk", async () => {
  const { bot, spawn } = await startAcpBot();
  const slowly = async (apply, table, method) => {
    if (table === "mail" && method.startsWith("delete")) await delay(500);
    return apply();
  };
  await bot.stop();
  await bot.start({ openDatabase: (dataDir) => openWatched(dataDir, slowly) });
  const thread = await spawn();
  bot.owner.say(thread, "[[say apple]]");
  await bot.shows(thread, /apple\n-#/);
  expect(await bot.run(thread, "acp terminal")).toContain("no way to continue a conversation of `scripted`");
});

test("a confined session's command names the data folder and the config, which a terminal may not know", async () => {
  const { bot, home, spawned, configure } = await startAcpBot();
  mkdirSync(home);
  const command = join(bot.folder, "gemini");
  writeFileSync(command, `#!/bin/sh\nexec ${process.execPath} ${SCRIPTED_AGENT}`, { mode: 0o755 });
  configure({
    acp: { sandbox: true, agents: { gemini: { command, env: { SCRIPTED_HOME: home }, state: [home] } } },
    config: { agents: { defaults: { sandbox: { read: [SCRIPTED_AGENT] } } } },
  });
  bot.env.BOBBIN_CONFIG = "bobbin.json5";
  await bot.restart();
  const thread = await spawned("[[say apple]]", { agent: "gemini" });
  expect(await bot.run(thread, "acp terminal")).toContain(
    `&& env BOBBIN_DATA_DIR=${bot.dataDir} BOBBIN_CONFIG=${bot.folder}/bobbin.json5 ${process.execPath} `,
  );
});
