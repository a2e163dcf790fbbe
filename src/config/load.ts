import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { codeOf, messageOf, Refusal } from "../base/errors.ts";
import { SECRET_NAME, Secrets } from "../base/secrets.ts";
import { unquote } from "../base/text.ts";
import { type Environment, environmentSchema, type Variables } from "./environment.ts";
import { mcpSecrets } from "./mcp.ts";
import { allProblems, crossCheck } from "./problems.ts";
import { proxySecrets, withoutOverriddenProxies } from "./proxy.ts";
import { type Config, configSchema } from "./schema.ts";
import { resolvePath, type Settings } from "./settings.ts";
import { parseJson5 } from "./syntax.ts";
import { fillInVariables } from "./variables.ts";

/** Zod would first compile each schema, which pays only for one that is used often. */
const ONCE = { jitless: true };

/** Reads `.env` from `folder`, then the config file. Refuses with every problem that it finds. */
export function loadSettings(folder: string, processEnv: Variables): Settings {
  const envFile = join(folder, ".env");
  const fromFile = tidy(parseDotenv(readText(envFile) ?? ""));
  const fromProcess = tidy(processEnv);
  const variables = { ...withoutOverriddenProxies(fromFile, fromProcess), ...fromProcess };
  const env = parseEnvironment(variables);

  const configFile = resolvePath(folder, env.BOBBIN_CONFIG ?? "bobbin.json5");
  const source = readText(configFile);
  if (source === undefined && env.BOBBIN_CONFIG) {
    throw new Refusal(`BOBBIN_CONFIG names ${configFile}, which does not exist. Create it, or unset BOBBIN_CONFIG.`);
  }
  const config = parseConfig(configFile, source ?? "", variables);
  const dataDir = resolvePath(folder, env.BOBBIN_DATA_DIR);
  return { config, env, variables, envFile, configFile, dataDir, secrets: secretsOf(config, env, fromFile, variables) };
}

function readText(file: string): string | undefined {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Refusal(`Cannot read ${file}: ${messageOf(error)}`);
  }
  if (/[\0\uFFFD]/.test(text)) throw new Refusal(`${file} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  return text;
}

/** An empty variable, as `.env.example` leaves them, counts as unset. */
function tidy(variables: Variables): Variables {
  const pairs = Object.entries(variables).map(([name, value]) => [name, value?.trim()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

function parseEnvironment(variables: Variables): Environment {
  const byName = new Map(Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value]));
  const own = Object.keys(environmentSchema.shape).map((name) => [
    name,
    unquote(variables[name] ?? byName.get(name) ?? "") || undefined,
  ]);
  const parsed = environmentSchema.safeParse(Object.fromEntries(own), ONCE);
  if (parsed.success) return parsed.data;
  throw new Refusal(parsed.error.issues.map(({ path, message }) => `${path.join(".")} ${message}.`).join("\n"));
}

function parseConfig(file: string, source: string, variables: Variables): Config {
  const { value, unset } = fillInVariables(parseJson5(file, source), variables);
  const parsed = configSchema.safeParse(value, ONCE);
  const problems = parsed.success
    ? [...unset, ...crossCheck(parsed.data)]
    : allProblems(value, parsed.error.issues, unset);
  if (parsed.success && problems.length === 0) return parsed.data;
  const lines = problems.map(({ path, message }) => `${file}: ${path.join(".") || "the file"} ${message}.`);
  throw new Refusal(lines.join("\n"));
}

function secretsOf(config: Config, env: Environment, fromFile: Variables, variables: Variables): Secrets {
  const sources = [env, fromFile, ...Object.values(config.acp.agents).map((agent) => agent.env)];
  const named = sources.flatMap((source) => Object.entries(source)).filter(([name]) => SECRET_NAME.test(name));
  return new Secrets([
    ...named.map(([, value]) => value),
    ...Object.values(config.models.providers).map(({ apiKey }) => apiKey),
    ...Object.values(config.mcp.servers).flatMap((server) => mcpSecrets(server, variables)),
    ...Object.values(config.projects).map(({ forge }) => forge?.token),
    ...[...sources, variables].flatMap(proxySecrets),
    env.DATABASE_URL,
    env.DATABASE_URL?.match(/\/\/[^:]*:(.*)@/)?.[1],
  ]);
}
