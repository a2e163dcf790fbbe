import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { BUILT_IN } from "../../src/runtimes/acp/built-in.ts";
import { homeIn } from "../../src/runtimes/acp/confinement/agent-home.ts";
import { providerHostsOf } from "../../src/runtimes/acp/confinement/provider-hosts.ts";
import { SharedLogin } from "../../src/runtimes/acp/confinement/shared-login.ts";
import { statePathsOf } from "../../src/runtimes/acp/confinement/state-paths.ts";
import { refusalFor } from "../../src/runtimes/acp/failures.ts";
import { doctor, PATH } from "../cli/run-doctor.ts";
import { startBot } from "../support/bot.ts";
import { writeFiles } from "../support/repository.ts";

const harness = (id, more = {}) => ({ ...BUILT_IN.get(id), id, env: {}, ...more });

test("claude is advised a token only where the sandbox hides its Keychain", () => {
  const advice = (platform, more) => refusalFor(harness("claude", more), RequestError.authRequired(), platform).message;
  const confinement = { state: "fresh" };
  expect(advice("darwin", { confinement })).toMatch(/`claude setup-token`.*`CLAUDE_CODE_OAUTH_TOKEN`/);
  expect(advice("darwin")).toContain("auth login");
  expect(advice("linux", { confinement })).toContain("auth login");
  expect(advice("darwin", { confinement, env: { ANTHROPIC_API_KEY: "k" } })).toContain("is still valid");
});

test("a confined gemini gets the key that was typed into it, and opencode its catalogue", async () => {
  const bot = await startBot({ start: false });
  const settings = loadSettings(bot.folder, bot.env);
  const [file, own] = [".gemini/gemini-credentials.json", join(bot.folder, "session")];
  // Despite its name, the file is encrypted and no JSON.
  writeFiles(bot.folder, { [file]: "0a1b:2c3d:4e5f" });
  await new SharedLogin(console, statePathsOf(settings, "gemini"), own).sync();
  expect(readFileSync(join(homeIn(own), file), "utf8")).toBe("0a1b:2c3d:4e5f");
  expect(await providerHostsOf(harness("opencode"), statePathsOf(settings, "opencode"))).toContain(
    "models.opencode.ai",
  );
});

test("doctor says which agents need Node 22, by the node on their PATH", async () => {
  const bot = await startBot({ start: false, config: { acp: { allowedAgents: ["claude", "codex", "gemini"] } } });
  const bin = join(bot.folder, "bin");
  mkdirSync(bin);
  const install = (name, line) => writeFileSync(join(bin, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  for (const name of ["claude-agent-acp", "codex-acp", "gemini"]) install(name, "exit 1");
  async function warningsOn(version) {
    install("node", `echo ${version}`);
    return (await doctor(bot, { PATH: `${bin}:${PATH}` })).warnings.filter((line) => line.includes("needs Node"));
  }
  expect(await warningsOn("v20.20.2")).toEqual([
    expect.stringMatching(/`claude` needs Node 22 or later.*`v20.20.2`.*npm install -g/),
    expect.stringMatching(/`codex` needs Node 22 or later/),
  ]);
  expect(await warningsOn("v22.0.0")).toEqual([]);
});
