import { existsSync } from "node:fs";
import { styleText } from "node:util";
import type { Secrets } from "../src/base/secrets.ts";
import { count } from "../src/base/text.ts";
import type { Settings } from "../src/config/settings.ts";
import { parseChannelId } from "../src/discord/channel-lookup.ts";
import { policyWarnings } from "../src/tools/policy-warnings.ts";
import { ToolRegistry } from "../src/tools/registry.ts";
import { checkAgents } from "./doctor/agents.ts";
import { checkDatabase } from "./doctor/database.ts";
import { checkDiscord } from "./doctor/discord.ts";
import { type Finding, type Findings, failureOf, ok, skip, warn } from "./doctor/finding.ts";
import { tryChannel } from "./doctor/live-discord.ts";
import { checkEnvFile, checkSandbox, checkWorkspaces } from "./doctor/machine.ts";
import { checkMcpServers } from "./doctor/mcp.ts";
import { checkCaps, checkModels } from "./doctor/models.ts";
import { checkProjects, projectsToCheck } from "./doctor/projects.ts";

const COLOURS = { ok: "green", warn: "yellow", fail: "red", skip: "gray" } as const;

export interface DoctorOptions {
  deep?: boolean;
  /** A channel, as it was typed. */
  live?: string;
  print?(line: string): void;
}

/** A long quotation is cut at an ellipsis, which may fall in the middle of a secret. */
function withoutSecrets(text: string, secrets: Secrets): string {
  const pieces = secrets.hide(text).split("…");
  return pieces.map((piece, index) => (index < pieces.length - 1 ? secrets.hideUnfinished(piece) : piece)).join("…");
}

/** Prints each finding as it comes, and gives whether all is well. */
export async function runDoctor(
  readSettings: () => Promise<Settings>,
  { deep = false, live, print = console.log }: DoctorOptions,
): Promise<boolean> {
  const channelId = live === undefined ? undefined : parseChannelId(live);
  const isLive = channelId !== undefined;
  const verdicts: Finding["verdict"][] = [];
  let secrets: Secrets | undefined;

  function show({ verdict, text }: Finding): void {
    verdicts.push(verdict);
    const label = verdict.padEnd(4);
    const mark = process.stdout.isTTY && process.stdout.hasColors() ? styleText(COLOURS[verdict], label) : label;
    for (const line of (secrets ? withoutSecrets(text, secrets) : text).split("\n")) print(`  ${mark}  ${line}`);
  }

  /** Returns whether anything in it works. */
  async function section(title: string, findings: Findings | Finding[]): Promise<boolean> {
    const start = verdicts.length;
    print(title);
    try {
      for await (const finding of findings) show(finding);
    } catch (error) {
      show(failureOf(error));
    }
    return verdicts.includes("ok", start);
  }

  async function examine(settings: Settings): Promise<void> {
    const { configFile, env, variables } = settings;
    secrets = settings.secrets;
    const config = ok(
      existsSync(configFile) ? `${configFile} is valid.` : "There is no config file: the defaults apply.",
    );
    const warnings = await policyWarnings(settings.config, new ToolRegistry());
    await section("Config", [config, ...warnings.map(warn), ...checkEnvFile(settings)]);
    await section("Discord", checkDiscord(settings));
    if (isLive) await section("Discord, live", tryChannel(settings, channelId));
    const runsSessions = !env.DATABASE_URL || !env.DISCORD_TOKEN || Boolean(variables.BOBBIN_WORKER);
    if (runsSessions) {
      if (isLive) print("Next, each model and each coding agent gets a small prompt. This costs a little.");
      const hasModel = await section("Models", checkModels(settings, isLive));
      if (deep) await section("Tool result caps", checkCaps(settings));
      await section("Coding agents", checkAgents(settings, hasModel, isLive));
      if (Object.keys(settings.config.mcp.servers).length > 0) await section("MCP servers", checkMcpServers(settings));
      await section("Workspaces", checkWorkspaces(settings));
      await section("Sandbox", checkSandbox(settings));
    } else {
      await section("Sessions", [skip("Workers run them. If this machine is one too, set BOBBIN_WORKER to check it.")]);
    }
    const hasSoundDatabase = await section("Database", checkDatabase(settings, runsSessions));
    const projects = runsSessions ? await projectsToCheck(settings, hasSoundDatabase) : [];
    if (projects.length > 0) await section("Projects", checkProjects(settings, projects));
  }

  await readSettings().then(examine, (error: unknown) => section("Config", [failureOf(error)]));
  const tally = (verdict: Finding["verdict"]): number => verdicts.filter((each) => each === verdict).length;
  print(`\n${count(tally("fail"), "failure")}, ${count(tally("warn"), "warning")}.`);
  return tally("fail") === 0;
}
