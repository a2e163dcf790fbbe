import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { agentOf, workspaceAt } from "../../src/config/agents.ts";
import { loadSettings } from "../../src/config/load.ts";
import { parseModel, providerOf } from "../../src/config/providers.ts";

const ID = "123456789012345678";
const reading = (name) => `\${${name}}`;

function load({ config, dotenv, env = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (config !== undefined) writeFileSync(join(folder, "bobbin.json5"), config);
  if (dotenv !== undefined) writeFileSync(join(folder, ".env"), dotenv);
  return { folder, ...loadSettings(folder, env) };
}

test.each([undefined, "", "// nothing yet\n/* at all */", "\uFEFF{}"])("the config %j gives the defaults", (config) => {
  const settings = load({ config });
  expect(settings.dataDir).toBe(join(homedir(), ".bobbin"));
  expect(settings.env.DISCORD_API_URL).toBe("https://discord.com/api");
  expect(settings.config.channels.discord).toEqual({
    allowFrom: [],
    approvers: [],
    historyLimit: 20,
    threadBindings: { enabled: true, idleHours: 24, maxAgeHours: 0, spawnSessions: true, defaultSpawnContext: "fork" },
  });
  expect(agentOf(settings, "main")).toMatchObject({
    models: [],
    workspace: join(settings.dataDir, "workspaces", "main"),
    subagents: { maxSpawnDepth: 1, maxChildrenPerAgent: 5, maxConcurrent: 8, archiveAfterMinutes: 60 },
  });
});

test(".env is read as editors save it, and the process's environment wins", () => {
  const dotenv = '\uFEFFDISCORD_TOKEN = "Bot a.b.c" \r\nexport log_level=WARN\r\nOPENAI_API_KEY=\r\nGEMINI_API_KEY=old';
  const { env } = load({ dotenv, env: { GEMINI_API_KEY: "new", DISCORD_TOKEN: "" } });
  expect(env).toMatchObject({ DISCORD_TOKEN: "a.b.c", LOG_LEVEL: "warn", GEMINI_API_KEY: "new" });
  expect(env.OPENAI_API_KEY).toBeUndefined();
});

test("a string reads the environment, and every secret is hidden", () => {
  const settings = load({
    dotenv: "MINE=a-key-of-my-own\nGITHUB_TOKEN=some-other-token\nDISCORD_TOKEN=the-discord-token",
    config: `{ models: { providers: { local: { baseUrl: "http://127.0.0.1:1/v1", apiKey: "${reading("MINE")}" } } } }`,
  });
  expect(providerOf(settings, "local/m").apiKey).toBe("a-key-of-my-own");
  expect(settings.secrets.hide("a-key-of-my-own some-other-token the-discord-token")).toBe(
    "[secret] [secret] [secret]",
  );
});

test("an agent overrides the defaults key by key, and a relative folder starts at the config", () => {
  const settings = load({
    config: `{
      agents: {
        defaults: { model: "openai/a", workspace: "work", subagents: { maxSpawnDepth: 3 } },
        list: [{ id: "Main" }, { id: "b", model: { primary: "google/b", fallbacks: ["openai/a"] }, subagents: { maxConcurrent: 2 } }],
      },
      channels: { discord: { guilds: { "${ID}": { channels: { "${ID}": { workspace: "/srv/api" } } } } } },
    }`,
  });
  expect(agentOf(settings, "main").workspace).toBe(join(settings.folder, "work"));
  expect(agentOf(settings, "b")).toMatchObject({
    models: ["google/b", "openai/a"],
    subagents: { maxSpawnDepth: 3, maxConcurrent: 2 },
  });
  expect(workspaceAt(settings, "main", { guildId: ID, parentId: ID, channelId: "9" })).toBe("/srv/api");
});

test.each([
  ["{ agent: {} }", /bobbin\.json5: agent is not a setting\. Allowed here: .*agents/],
  ["{ agents: { list: [{ id: 'a', subagents: { depth: 1 } }] } }", /list\.0\.subagents\.depth .*maxSpawnDepth/],
  [
    "{ agents: { defaults: { subagents: { maxSpawnDepth: 6 } } } }",
    "maxSpawnDepth must be a whole number from 1 to 5.",
  ],
  ["{ budget: { dailyUsd: '5' } }", /budget\.dailyUsd must be a number .*without quotes/],
  ["{ tools: { profile: 'all' } }", "tools.profile must be one of: minimal, messaging, coding, full"],
  ["{ agents: { entries: { main: {} } } }", "agents.entries is not a setting. Use agents.list"],
  ["{ session: { threadBindings: {} } }", "Move session.threadBindings to channels.discord.threadBindings"],
  ["{ agents: { defaults: { models: {} } } }", "agents.defaults.models is not a setting. Remove it"],
  ["{ models: { mode: 'merge' } }", "models.mode is not a setting. Remove it"],
  ["{ tools: [] }", "tools must be a section in { }"],
  [`{ channels: { discord: { allowFrom: [${ID}] } } }`, "allowFrom.0 needs quotes"],
  [`{ channels: { discord: { guilds: { ${ID}: {} } } } }`, "id needs quotes"],
  ["{ channels: { discord: { guilds: { workshop: {} } } } }", "guilds.workshop must be a Discord id"],
  ["{ agents: { defaults: { model: 'gpt' } } }", /agents\.defaults\.model must be .*provider\/id/],
  ["{ agents: { defaults: { model: 'acme/x' } } }", 'names the provider "acme". Allowed: anthropic'],
  ["{ agents: { list: [{ id: 'a' }, { id: 'A' }] } }", 'agents.list.1.id repeats "a"'],
  ["{ models: { providers: { acme: {} } } }", "models.providers.acme.baseUrl is missing"],
  [`{ agents: { defaults: { workspace: '${reading("NOWHERE")}' } } }`, "workspace reads NOWHERE, which is not set"],
  ["channels: {}", /at 1:1 .*one \{ \}/],
  ["{ channels: { discord: { guilds: {} } },\n 'channels': {} }", "channels is written a second time on line 2"],
  [Buffer.from("\uFEFF{}", "utf16le"), "is not UTF-8 text"],
])("%s is refused", (config, message) => {
  expect(() => load({ config })).toThrow(message);
});

test("a key in a comment, a string or another section is no repeat", () => {
  const config = `{ // tools: {
    tools: { deny: ["deny: }", 'it\\'s // deny:'], /* deny: */ sandbox: { tools: { deny: [] } }, allow: [] },
    agents: { list: [{ id: "a" }, { id: "b" }] } }`;
  expect(load({ config }).config.tools.deny).toEqual(["deny: }", "it's // deny:"]);
});

test("every problem is named at once, and no secret is repeated", () => {
  expect(() => load({ config: "{ a: 1, acp: { enabled: 'yes' } }" })).toThrow(/acp\.enabled must[^\n]*\n.*: a is not/);
  const env = { DISCORD_TOKEN: "pasted in two", DATABASE_URL: "mysql://u:pw@x" };
  expect(() => load({ env })).toThrow(/^DISCORD_TOKEN must hold no spaces[^@]*\nDATABASE_URL must start with[^@]*$/);
  expect(() => load({ env: { BOBBIN_CONFIG: "gone.json5" } })).toThrow(/BOBBIN_CONFIG names .*gone\.json5/);
});

test.each([
  ["ANTHROPIC_API_KEY", "anthropic", "https://api.anthropic.com/v1"],
  ["OPENAI_API_KEY", "openai", "https://api.openai.com/v1"],
  ["GEMINI_API_KEY", "google", "https://generativelanguage.googleapis.com/v1beta"],
  ["OPENROUTER_API_KEY", "openrouter", "https://openrouter.ai/api/v1"],
])("%s picks the default model, ahead of later keys", (variable, id, baseUrl) => {
  const settings = load({ env: { OPENROUTER_API_KEY: "later", [variable]: "key" } });
  expect(providerOf(settings, agentOf(settings, "main").models[0])).toMatchObject({ id, baseUrl, apiKey: "key" });
});

test("a built-in provider's key may stand in the config, and a typed model is checked", () => {
  const settings = load({ config: "{ models: { providers: { openrouter: { apiKey: 'key' } } } }" });
  expect(agentOf(settings, "main").models[0]).toMatch(/^openrouter\//);
  expect(parseModel(settings, ' "OpenRouter/acme/Big" ')).toBe("openrouter/acme/Big");
  expect(() => parseModel(settings, "big")).toThrow("Write provider/id");
  expect(() => parseModel(settings, "constructor/x")).toThrow("is not a provider");
  expect(() => parseModel(settings, "openai/x")).toThrow("needs OPENAI_API_KEY");
});
