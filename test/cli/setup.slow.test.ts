import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PermissionsBitField } from "discord.js";
import { expect, test, vi } from "vitest";
import { saveChoices } from "../../bin/setup/files.ts";
import { loadSettings } from "../../src/config/load.ts";
import { startBot } from "../support/bot.ts";
import { BOBBIN, launch, onTerminal, PATIENCE, runToEnd } from "./command.ts";

vi.setConfig({ testTimeout: PATIENCE });

const [ENTER, DOWN, CTRL_C] = ["\r", "\x1b[B", "\x03"];

/** An empty folder, no token, and no coding agent on the PATH. */
async function newcomer(discord) {
  const bot = await startBot({ start: false, discord });
  rmSync(join(bot.folder, "bobbin.json5"));
  const env = { ...bot.env, DISCORD_TOKEN: "", PATH: "/usr/bin:/bin", LOG_LEVEL: "info", TERM: "xterm" };
  return { bot, place: { cwd: bot.folder, env }, file: (name) => join(bot.folder, name) };
}

test("a start with no token leads through the set-up to a bot that answers", async () => {
  const { bot, place, file } = await newcomer();
  const terminal = launch(onTerminal([...BOBBIN, "start"]), place);
  await terminal.sees("Set it up now?", ENTER);
  await terminal.sees("Paste the bot's token", `wrong.token${ENTER}`);
  await terminal.sees("Discord refused it");
  await terminal.sees("Paste the bot's token", ` "Bot ${bot.discord.token}"${ENTER}`);
  await terminal.sees("Which model should answer?", `${DOWN.repeat(4)}${ENTER}`);
  await terminal.sees("OpenAI-compatible address", `${bot.model.baseUrl}${ENTER}`);
  await terminal.sees("name on that server", `m${ENTER}`);
  await terminal.sees("Which folder", `workspace${ENTER}`);
  await terminal.sees("INFO: Bobbin is online.");
  await bot.discord.online();
  await bot.shows(await bot.spawned("hello"), bot.workspace);
  terminal.child.stdin.write(CTRL_C);
  expect(await terminal.exited).toBe(0);

  expect(readFileSync(file(".env"), "utf8")).toBe(`DISCORD_TOKEN=${bot.discord.token}\n`);
  expect(statSync(file(".env")).mode & 0o777).toBe(0o600);
  expect(existsSync(file(loadSettings(bot.folder, {}).config.$schema))).toBe(true);
  expect(terminal.text()).not.toContain(bot.discord.token);
  const invite = new URL(/https:\S+authorize\S+/.exec(terminal.text())[0]).searchParams;
  expect(invite.get("client_id")).toBe(bot.discord.botId);
  expect(new PermissionsBitField(BigInt(invite.get("permissions"))).toArray().sort()).toEqual([
    "AddReactions",
    "AttachFiles",
    "CreatePrivateThreads",
    "CreatePublicThreads",
    "ReadMessageHistory",
    "SendMessages",
    "SendMessagesInThreads",
    "ViewChannel",
  ]);
});

test("a missing intent is pointed out, and Ctrl-C halfway leaves no file", async () => {
  const { bot, place } = await newcomer({ messageContentIntent: false });
  const terminal = launch(onTerminal([...BOBBIN, "setup"]), place);
  await terminal.sees("Paste the bot's token", `${bot.discord.token}${ENTER}`);
  await terminal.sees(`applications/${bot.discord.botId}/bot`);
  await terminal.sees("Check again?", CTRL_C);
  expect(await terminal.exited).toBe(130);
  expect(terminal.text()).toContain("Nothing was written.");
  expect(readdirSync(bot.folder)).toEqual(["workspace"]);
});

test("with no terminal, set-up and start say what is missing and exit", async () => {
  const { bot, place } = await newcomer();
  const [setup, start] = await Promise.all(["setup", "start"].map((name) => runToEnd([...BOBBIN, name], place)));
  expect(setup).toEqual({ code: 1, text: expect.stringMatching(/Missing:\n- DISCORD_TOKEN.*\n- No model.*\n$/) });
  expect(start).toEqual({ code: 1, text: expect.stringMatching(/^DISCORD_TOKEN is not set.*\n$/) });
  expect(readdirSync(bot.folder)).toEqual(["workspace"]);
});

test.runIf(process.platform === "linux")(
  "with no terminal, set-up still says that the sandbox cannot start",
  async () => {
    const { bot, place } = await newcomer();
    const env = { ...place.env, DISCORD_TOKEN: bot.discord.token, OPENAI_API_KEY: "unused", PATH: bot.workspace };
    expect(await runToEnd([...BOBBIN, "setup"], { ...place, env })).toEqual({
      code: 0,
      text: expect.stringMatching(/cannot start: .*apt install.*Run unconfined/),
    });
  },
);

test("saving adds to an existing .env, and leaves an existing config alone", async () => {
  const { bot, file } = await newcomer();
  const save = () =>
    saveChoices(loadSettings(bot.folder, {}), { variables: { DISCORD_TOKEN: "t.1" }, workspace: "/elsewhere" });
  writeFileSync(file("bobbin.json5"), "{ /* mine */ }");
  for (const [before, after] of [
    ["A=1", "A=1\nDISCORD_TOKEN=t.1\n"],
    ["\uFEFFA=1\r\n", "\uFEFFA=1\r\nDISCORD_TOKEN=t.1\r\n"],
    ['export DISCORD_TOKEN="" # here\r\nA=1\r\n', "export DISCORD_TOKEN=t.1 # here\r\nA=1\r\n"],
    ["# DISCORD_TOKEN=\n", "# DISCORD_TOKEN=\nDISCORD_TOKEN=t.1\n"],
  ]) {
    writeFileSync(file(".env"), before);
    expect(save()).toEqual([file(".env")]);
    expect(readFileSync(file(".env"), "utf8")).toBe(after);
    expect(loadSettings(bot.folder, {}).env.DISCORD_TOKEN).toBe("t.1");
  }
  copyFileSync(".env.example", file(".env"));
  save();
  expect(readFileSync(file(".env"), "utf8").replace("=t.1", "=")).toBe(readFileSync(".env.example", "utf8"));
  expect(readFileSync(file("bobbin.json5"), "utf8")).toBe("{ /* mine */ }");
});

test("--version and --help work, and a wrong option is refused in one line", async () => {
  const run = (...args) => runToEnd([...BOBBIN, ...args], {});
  const [version, help, port] = await Promise.all([run("--version"), run("--help"), run("demo", "--port", "80x")]);
  expect(version).toEqual({ code: 0, text: `${JSON.parse(readFileSync("package.json", "utf8")).version}\n` });
  expect(help.text).toMatch(/demo.*setup.*start.*doctor.*worker.*copy-to-postgres/s);
  expect(port).toEqual({ code: 1, text: expect.stringMatching(/^.*Give a number up to 65535.*\n$/) });
});

test.runIf(process.platform === "linux").each([
  ["works", "The sandbox works here", true],
  ["is broken", "cannot start", false],
])("where the sandbox %s, the set-up says so and leaves acp.sandbox unset", async (_, told, works) => {
  const { bot, place, file } = await newcomer();
  if (!works)
    writeFileSync(file("workspace/bwrap"), "#!/bin/sh\necho 'bwrap: No permissions'; exit 1", { mode: 0o755 });
  const env = { ...place.env, DISCORD_TOKEN: bot.discord.token, PATH: `${bot.workspace}:${place.env.PATH}` };
  const terminal = launch(onTerminal([...BOBBIN, "setup"]), { ...place, env });
  await terminal.sees("Which model should answer?", `${DOWN.repeat(4)}${ENTER}`);
  await terminal.sees("OpenAI-compatible address", `${bot.model.baseUrl}${ENTER}`);
  await terminal.sees("name on that server", `m${ENTER}`);
  await terminal.sees("Which folder", ENTER);
  await terminal.sees(told);
  expect(await terminal.exited).toBe(0);
  expect(loadSettings(bot.folder, {}).config.acp.sandbox).toBeUndefined();
});
