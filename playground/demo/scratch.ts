import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { codeOf, messageOf, Refusal } from "../../src/base/errors.ts";
import { environmentSchema, type Variables } from "../../src/config/environment.ts";
import { loadSettings } from "../../src/config/load.ts";
import { BUILT_IN_PROVIDERS } from "../../src/config/providers.ts";
import { PROXY_VARIABLE } from "../../src/config/proxy.ts";
import type { Settings } from "../../src/config/settings.ts";
import type { DiscordStandIn } from "../discord/stand-in.ts";
import { SCRIPTED_MODELS } from "./rivals.ts";
import { CHECK, SAMPLE_PROJECT } from "./sample-project.ts";

export const WORKSPACE = "tally";
const FREE = { input: 0, output: 0 };

export interface DemoSetUp {
  discord: DiscordStandIn;
  keys: Variables;
  scriptedModelUrl?: string;
  withAgents: boolean;
  projectChannelId?: string;
  planningChannelId?: string;
  previewPort?: number;
}

/** A new folder with the sample project. It is removed when the process exits, be that in a crash. */
export function createScratch(): string {
  try {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-demo-")));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    for (const [name, text] of Object.entries(SAMPLE_PROJECT)) {
      const path = join(folder, WORKSPACE, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    return folder;
  } catch (cause) {
    const problem = `The demo cannot make its scratch folder in ${tmpdir()} (${codeOf(cause)}).`;
    throw new Refusal(`${problem} Set TMPDIR to a folder that you can write.`, { cause });
  }
}

/** Of the person's own set-up, the demo takes nothing but the model keys. */
export function findModelKeys(folder: string, processEnv: Variables): Variables {
  const fromFile = readDotenv(join(folder, ".env"));
  return Object.fromEntries(
    BUILT_IN_PROVIDERS.flatMap(({ variable }) => {
      const key = processEnv[variable]?.trim() || fromFile[variable]?.trim();
      return key ? [[variable, key]] : [];
    }),
  );
}

function readDotenv(file: string): Variables {
  try {
    return parseDotenv(readFileSync(file));
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") return {};
    throw new Refusal(`Cannot read ${file}: ${messageOf(cause)}. Add --scripted to go without a model key.`, { cause });
  }
}

/** Without the sandbox, the sample's page is served on this machine's own localhost. */
export async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export const configFileIn = (scratch: string): string => join(scratch, "bobbin.json5");

export function writeDemoConfig(scratch: string, setUp: DemoSetUp): void {
  const { scriptedModelUrl: baseUrl, withAgents, projectChannelId, planningChannelId, previewPort: port } = setUp;
  const preview = port && { run: `node serve.js ${port}`, url: `http://127.0.0.1:${port}` };
  const config = {
    models: baseUrl && { providers: { demo: { baseUrl, models: SCRIPTED_MODELS.map((id) => ({ id, cost: FREE })) } } },
    // A slash spawn is at depth 1 already, and the fan-out needs one more.
    agents: { defaults: { workspace: WORKSPACE, subagents: { maxSpawnDepth: 2 } } },
    tools: { alsoAllow: ["message"] },
    acp: { enabled: withAgents, sandbox: false },
    // The demo must run where the sandbox is not installed.
    projects: projectChannelId && {
      tally: {
        source: WORKSPACE,
        channels: [projectChannelId],
        check: CHECK,
        preview,
        quietSeconds: 1,
        sandbox: false,
      },
      design: planningChannelId && {
        source: WORKSPACE,
        channels: [planningChannelId],
        check: CHECK,
        plan: true,
        sandbox: false,
      },
    },
  };
  writeFileSync(configFileIn(scratch), JSON.stringify(config, null, 2));
}

export function demoSettings(scratch: string, processEnv: Variables, { discord, keys }: DemoSetUp): Settings {
  // Bobbin reads its variables in any letter case.
  const foreign = Object.entries(processEnv).filter(
    ([name]) => PROXY_VARIABLE.test(name) || !(name.toUpperCase() in environmentSchema.shape),
  );
  return loadSettings(scratch, {
    ...Object.fromEntries(foreign),
    ...keys,
    DISCORD_TOKEN: discord.token,
    DISCORD_API_URL: discord.apiUrl,
    BOBBIN_DATA_DIR: join(scratch, "data"),
    LOG_LEVEL: processEnv.LOG_LEVEL || "warn",
  });
}
