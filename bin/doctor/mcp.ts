import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { HOUR, systemClock } from "../../src/base/clock.ts";
import { count, quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import { McpServer } from "../../src/features/mcp/server.ts";
import { policyWarnings } from "../../src/tools/policy-warnings.ts";
import { ToolRegistry } from "../../src/tools/registry.ts";
import { Processes } from "../../src/workspace/processes/processes.ts";
import { type Findings, fail, ok, warn } from "./finding.ts";

/** Starts each server and lists its tools. Only then can the policy's names for them be checked. */
export async function* checkMcpServers(settings: Settings): Findings {
  // The process records stay out of the data folder, which a running bot owns.
  const dataDir = await mkdtemp(join(tmpdir(), "bobbin-doctor-"));
  const log = pino({ level: "silent" });
  const tools = new ToolRegistry();
  const deps = { settings, clock: systemClock, log, tools, processes: new Processes({ ...settings, dataDir }, log) };
  const servers = Object.entries(settings.config.mcp.servers).map(
    ([name, config]) => new McpServer(deps, name, config),
  );
  const alreadyShown = await policyWarnings(settings.config, tools);
  try {
    // A start has its own, shorter limit.
    for (const { name, tools: found, problems } of await Promise.all(servers.map((server) => server.status(HOUR)))) {
      if (found.length > 0 || problems.length === 0) yield ok(`${quote(name)} has ${count(found.length, "tool")}.`);
      yield* problems.map(found.length > 0 ? warn : fail);
    }
    yield* (await policyWarnings(settings.config, tools)).filter((line) => !alreadyShown.includes(line)).map(warn);
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    await rm(dataDir, { recursive: true, force: true });
  }
}
