import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runDoctor } from "../../bin/doctor.ts";
import { loadSettings } from "../../src/config/load.ts";
import { startBot } from "../support/bot.ts";

const reading = (name) => `\${${name}}`;
const withKey = (apiKey) => ({ models: { providers: { openrouter: { apiKey } } } });

function load(config, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "bobbin.json5"), JSON.stringify(config));
  return loadSettings(folder, env);
}

function problemsOf(config) {
  try {
    load(config);
    return [];
  } catch (error) {
    return error.message.split("\n").map((line) => line.replace(/^.*?json5: /, ""));
  }
}

test.each(["OPENROUTER_API_KEY", " $OPENROUTER_API_KEY ", "MINE"])(
  "the apiKey %j is read from the environment",
  (name) => {
    const { config, secrets } = load(withKey(name), { OPENROUTER_API_KEY: "the-real-key", MINE: "the-real-key" });
    expect(config.models.providers.openrouter.apiKey).toBe("the-real-key");
    expect(secrets.hide("the-real-key")).toBe("[secret]");
  },
);

test("an apiKey that names an unset variable is refused, and a key or a filler is kept", () => {
  for (const name of ["OPENROUTER_API_KEY", "HF_TOKEN", "$MINE"]) {
    expect(problemsOf(withKey(name))).toEqual([expect.stringContaining(`"${reading(name.replace("$", ""))}"`)]);
  }
  for (const key of ["EMPTY", "NOT_NEEDED", "NO_KEY", "ollama", "sk-or-v1-abc", "A1B2C3D4"]) {
    expect(load(withKey(key)).config.models.providers.openrouter.apiKey).toBe(key);
  }
});

test("all of a file's problems come in one list, and none that follows from another", () => {
  const problems = problemsOf({
    gateway: { auth: { token: reading("GATEWAY_TOKEN") } },
    models: { providers: { mine: { baseUrl: reading("MY_URL") }, "no name": { apiKey: reading("UNUSED") } } },
    agents: { defaults: { model: "nobody/m", subagents: { model: { primary: reading("MODEL") } } } },
    tools: { profile: "most" },
  });
  expect(problems.map((line) => line.split(" ").slice(0, 3).join(" ")).sort()).toEqual([
    "agents.defaults.subagents.model.primary reads MODEL,",
    "gateway is not",
    "models.providers.mine.baseUrl reads MY_URL,",
    "models.providers.no name must",
    "tools.profile must be",
  ]);
  expect(problemsOf({ gateway: {}, ...withKey(reading("KEY")), agents: { defaults: { model: "nobody/m" } } })).toEqual([
    expect.stringContaining("reads KEY"),
    expect.stringContaining("gateway is not a setting"),
    expect.stringContaining('names the provider "nobody"'),
  ]);
});

test("a policy takes OpenClaw's other names, and warns of a name that matches nothing, at start and in doctor", async () => {
  const config = ({ discord, general }) => ({
    tools: { deny: [" Bash", "apply-patch", "exce", "group:web", "sessions_*"] },
    agents: { list: [{ id: "main", tools: { subagents: { tools: { allow: ["read", "browser"] } } } }] },
    channels: {
      discord: { guilds: { [discord.guildId]: { channels: { [general]: { tools: { deny: ["group:x"] } } } } } },
    },
  });
  const bot = await startBot({ config });
  bot.owner.say(bot.general, `${bot.mention} hi`);
  await bot.shows(bot.general, "echo: hi");
  const offered = bot.model.requests[0].body.tools.map((tool) => tool.function.name);
  expect(offered.filter((name) => ["exec", "apply_patch", "read"].includes(name))).toEqual(["read"]);

  const expected = [
    /tools\.deny: no tool matches `exce`\. .*exec/,
    /agents\.list\.main\.tools\.subagents\.tools\.allow: no tool matches `browser`/,
    /channels\.\d+\.tools\.deny: no tool matches `group:x`/,
  ].map((pattern) => expect.stringMatching(pattern));
  const warned = (lines) => lines.filter((line) => line.includes("no tool matches"));
  expect(warned(bot.logs.filter(({ level }) => level === 40).map(({ msg }) => msg))).toEqual(expected);
  const printed = [];
  const settings = async () => loadSettings(bot.folder, { ...bot.env, PATH: "/usr/bin:/bin" });
  await runDoctor(settings, { print: (line) => printed.push(line) });
  expect(warned(printed.filter((line) => line.startsWith("  warn")))).toEqual(expected);
});
