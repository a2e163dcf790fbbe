import { z } from "zod";
import { OPENCLAW_KEYS } from "./openclaw-keys.ts";
import { BUILT_IN_PROVIDERS, modelChain, splitModelName } from "./providers.ts";
import { type Config, configSchema } from "./schema.ts";

export interface Problem {
  path: PropertyKey[];
  /** Goes on from the path: "must be…", "is not…". */
  message: string;
}

/** All that is wrong with a value that the schema refused, without the problems that only follow from others. */
export function allProblems(value: unknown, issues: z.core.$ZodIssue[], unset: Problem[]): Problem[] {
  const refusedKeys = issues.filter(isAboutKeys).flatMap(describeIssue);
  const variables = unset.filter((problem) => !refusedKeys.some((key) => isWithin(problem, key)));
  const followsFromVariable = (issue: z.core.$ZodIssue): boolean =>
    !isAboutKeys(issue) &&
    variables.some(
      (variable) => isWithin(issue, variable) || (issue.code === "invalid_union" && isWithin(variable, issue)),
    );
  const own = issues.filter((issue) => !followsFromVariable(issue)).flatMap(describeIssue);

  const refused = issues.flatMap(describeIssue);
  const rest = configSchema.safeParse(
    without(
      value,
      refused.map(({ path }) => path),
    ),
  );
  const across = rest.success ? crossCheck(rest.data) : [];
  return [...variables, ...own, ...across.filter((problem) => !refused.some((other) => isWithin(problem, other)))];
}

function isAboutKeys({ code }: z.core.$ZodIssue): boolean {
  return code === "unrecognized_keys" || code === "invalid_key";
}

function isWithin(inner: Pick<Problem, "path">, outer: Pick<Problem, "path">): boolean {
  return `${inner.path.join(".")}.`.startsWith(`${outer.path.join(".")}.`);
}

/** A copy without the keys at these paths. */
function without(value: unknown, paths: PropertyKey[][]): unknown {
  if (typeof value !== "object" || value === null || paths.length === 0) return value;
  const kept = Object.entries(value).flatMap(([key, inner]): [string, unknown][] => {
    const below = paths.filter(([step]) => String(step) === key).map((path) => path.slice(1));
    return below.some((path) => path.length === 0) ? [] : [[key, without(inner, below)]];
  });
  return Array.isArray(value) ? kept.map(([, inner]) => inner) : Object.fromEntries(kept);
}

function describeIssue(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const allowed = `Allowed here: ${keysAt(path).join(", ")}`;
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `is not a setting. ${OPENCLAW_KEYS.get([...path, key].join(".")) ?? allowed}`,
    }));
  }
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => ({ path, message }));
  if (issue.code === "invalid_type" && issue.message.startsWith("Invalid input")) {
    const kinds: Record<string, string> = { array: "a list in [ ]", string: "text in quotes" };
    return [{ path, message: `must be ${kinds[issue.expected] ?? "a section in { }"}` }];
  }
  return [{ path, message: issue.message }];
}

function keysAt(path: PropertyKey[], schema: z.core.$ZodType = configSchema): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(path, schema.unwrap());
  }
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(path, option));
  if (schema instanceof z.ZodArray) return keysAt(rest, schema.element);
  if (schema instanceof z.ZodRecord) return keysAt(rest, schema.valueType);
  if (!(schema instanceof z.ZodObject)) return [];
  return step === undefined ? Object.keys(schema.shape) : keysAt(rest, schema.shape[String(step)]);
}

/** Names that point at nothing, which no single key's type can show. */
export function crossCheck(config: Config): Problem[] {
  return [...checkProviders(config), ...checkAgentIds(config), ...checkProjectChannels(config), ...checkForges(config)];
}

function* checkProviders({ models, agents }: Config): Generator<Problem> {
  const builtIn: string[] = BUILT_IN_PROVIDERS.map(({ id }) => id);
  for (const [id, { baseUrl }] of Object.entries(models.providers)) {
    if (baseUrl || builtIn.includes(id)) continue;
    yield { path: ["models.providers", id, "baseUrl"], message: "is missing: give the API's address" };
  }
  const known = [...new Set([...builtIn, ...Object.keys(models.providers)])];
  for (const [index, agent] of [agents.defaults, ...agents.list].entries()) {
    const owner = index === 0 ? "agents.defaults" : `agents.list.${index - 1}`;
    for (const [key, choice] of Object.entries({ model: agent.model, "subagents.model": agent.subagents?.model })) {
      for (const { providerId } of modelChain(choice).map(splitModelName)) {
        if (known.includes(providerId)) continue;
        yield { path: [owner, key], message: `names the provider "${providerId}". Allowed: ${known.join(", ")}` };
      }
    }
  }
}

function* checkAgentIds({ agents, channels }: Config): Generator<Problem> {
  const ids = agents.list.map(({ id }) => id);
  for (const [index, id] of ids.entries()) {
    if (ids.indexOf(id) < index) yield { path: ["agents.list", index, "id"], message: `repeats "${id}"` };
  }
  for (const [guildId, guild] of Object.entries(channels.discord.guilds ?? {})) {
    for (const [channelId, { agentId }] of Object.entries(guild.channels)) {
      if (!agentId || ids.includes(agentId)) continue;
      const path = ["channels.discord.guilds", guildId, "channels", channelId, "agentId"];
      yield { path, message: `is not in agents.list. Allowed: ${ids.join(", ")}` };
    }
  }
}

function* checkProjectChannels({ projects }: Config): Generator<Problem> {
  const owners = new Map<string, string>();
  for (const [id, { channels }] of Object.entries(projects)) {
    for (const channel of channels) {
      const owner = owners.get(channel) ?? id;
      owners.set(channel, owner);
      if (owner === id) continue;
      yield {
        path: ["projects", id, "channels"],
        message: `repeats "${channel}" of "${owner}": a channel has one project`,
      };
    }
  }
}

function* checkForges({ projects }: Config): Generator<Problem> {
  for (const [id, { ship, forge }] of Object.entries(projects)) {
    if (ship !== "pr" || forge) continue;
    yield { path: ["projects", id, "forge"], message: 'is missing: `ship: "pr"` needs one, with its token' };
  }
}
