import { z } from "zod";
import { exec } from "./exec.ts";
import { http } from "./http.ts";
import { mcp } from "./mcp.ts";
import { people, projects } from "./projects.ts";
import { pathList, sandbox } from "./sandbox.ts";
import { triggers } from "./triggers.ts";
import { amount, discordId, flag, httpUrl, integer, modelName, name, text, thinking, word } from "./values.ts";
import { voice } from "./voice.ts";

const section = z.strictObject;
const YEARS_IN_HOURS = 87_600;
const YEAR_IN_MINUTES = 525_600;

const price = amount(100_000);
const cost = section({
  input: price.describe("USD per million input tokens."),
  output: price.describe("USD per million output tokens."),
  cacheRead: price.optional().describe("USD per million cached tokens read. Unset: as input."),
  cacheWrite: price.optional().describe("USD per million tokens written to the cache. Unset: as input."),
});
const model = section({
  id: text.describe("The id that the provider knows the model by."),
  name: text.optional().describe("A name for people."),
  contextWindow: integer(1000, 100_000_000).optional().describe("In tokens. Unset: from the price list, else 128000."),
  maxTokens: integer(1, 10_000_000).optional().describe("The most tokens in one reply."),
  input: z
    .array(word(["text", "image"]))
    .optional()
    .describe("What the model takes. Unset: images are tried."),
  cost: cost.optional(),
});

const provider = section({
  baseUrl: httpUrl.optional().describe("The API's address. Required unless the provider is built in."),
  apiKey: z.string().trim().optional().describe("Its key, best read from the environment."),
  api: word(["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"])
    .optional()
    .describe("The wire format. Unset: a built-in provider's own, else openai-completions."),
  models: z.array(model).default([]).describe("Its models, for autocomplete, windows and prices."),
});

const modelChoice = z.union([modelName, section({ primary: modelName, fallbacks: z.array(modelName).default([]) })], {
  error: 'must be "provider/id", or { primary: "provider/id", fallbacks: ["provider/id"] }',
});

const toolNames = z.array(text, { error: 'must be a list of tool names, such as ["exec", "group:web"]' });
const toolRule = section({
  allow: toolNames.optional().describe("Only these tools."),
  deny: toolNames.optional().describe("Never these tools."),
});
const profile = word(["minimal", "messaging", "coding", "full"]);
const toolRules = toolRule.extend({
  alsoAllow: toolNames.optional().describe("Tools added to the profile."),
  byProvider: z.record(name, toolRule).optional().describe("Narrows the tools for one provider's models."),
  sandbox: section({ tools: toolRule.optional().describe("Narrows a sandboxed session's tools.") }).optional(),
  subagents: section({ tools: toolRule.optional().describe("Narrows a sub-agent's tools.") }).optional(),
});

const contextLimits = section({
  toolResultMaxChars: integer(1, 1_000_000).optional().describe("One tool result's cap. Unset: by the model's window."),
  memoryGetMaxChars: integer(1, 250_000).default(12_000).describe("The most characters that memory_get returns."),
  memoryGetDefaultLines: integer(1, 5000).default(120).describe("The lines that memory_get returns unless told."),
  postCompactionMaxChars: integer(1, 50_000).default(1800).describe("How much of AGENTS.md follows a summary."),
  compactAtTokens: integer(0, 100_000_000)
    .default(200_000)
    .describe("A context this large is summarised before the next turn. 0: only when it overflows."),
});

const subagents = section({
  delegationMode: word(["suggest", "prefer"]).default("suggest").describe("How strongly the prompt urges delegation."),
  maxSpawnDepth: integer(1, 5).default(1).describe("A session may spawn while its depth is below this."),
  maxChildrenPerAgent: integer(1, 20)
    .default(5)
    .describe("Children of one session or person at work at once. A person's further ones wait in a queue."),
  maxConcurrent: integer(1, 10_000).default(8).describe("Sub-agent turns running at once on one machine."),
  runTimeoutSeconds: amount(31_536_000).default(0).describe("How long a run may take. 0: no limit."),
  announceTimeoutMs: integer(1, 86_400_000).default(120_000).describe("How long one attempt to announce may take."),
  archiveAfterMinutes: amount(YEAR_IN_MINUTES).default(60).describe("When an unbound session is archived. 0: never."),
  requireAgentId: flag.default(false).describe("A spawn must name its agent."),
  model: modelChoice.optional().describe("The children's model. Unset: the caller's."),
  thinking: thinking.optional().describe("The children's thinking level. Unset: the caller's."),
  allowAgents: z.array(text.toLowerCase()).optional().describe('Other agents that it may spawn; ["*"] is any.'),
});

type Override<Shape extends z.ZodRawShape> = z.ZodOptional<z.ZodType<Partial<z.output<z.ZodObject<Shape>>>>>;

/** The same keys with no defaults, so that an agent's entry overrides only what it names. */
function override<Shape extends z.ZodRawShape>({ shape }: z.ZodObject<Shape>): Override<Shape> {
  const bare = Object.entries(shape).map(([key, value]) => [
    key,
    z.optional(value instanceof z.ZodDefault ? value.unwrap() : value),
  ]);
  const schema: z.ZodType = section(Object.fromEntries(bare)).optional();
  return schema as Override<Shape>;
}

const agent = section({
  id: name.describe("The agent's name. The first entry is the default agent."),
  model: modelChoice.optional().describe("Overrides agents.defaults.model."),
  workspace: text.optional().describe("Overrides agents.defaults.workspace."),
  sandbox: override(sandbox).describe("Overrides agents.defaults.sandbox, key by key."),
  contextLimits: override(contextLimits).describe("Overrides agents.defaults.contextLimits, key by key."),
  subagents: override(subagents).describe("Overrides agents.defaults.subagents, key by key."),
  tools: toolRules
    .extend({ profile: profile.optional().describe("Overrides tools.profile.") })
    .optional()
    .describe("This agent's own rules, after those of tools."),
});

const tools = toolRules.extend({
  profile: profile.default("coding").describe("The tools to start from."),
  exec: exec.prefault({}),
  sessions: section({
    visibility: word(["self", "tree", "agent", "all"]).default("tree").describe("Which sessions an agent can see."),
  }).prefault({}),
  agentToAgent: section({
    enabled: flag.default(false).describe("Lets sessions of different agents see and message each other."),
    allow: z.array(text.toLowerCase()).optional().describe("The agents that may. Unset: all."),
  }).prefault({}),
  sessions_spawn: section({
    attachments: section({
      enabled: flag.default(false).describe("Lets an agent hand files to a child that it spawns."),
      maxTotalBytes: integer(1, 2 ** 28)
        .default(5_242_880)
        .describe("For all files of one spawn."),
      maxFiles: integer(1, 1000).default(50).describe("For one spawn."),
      maxFileBytes: integer(1, 2 ** 28)
        .default(1_048_576)
        .describe("For one file."),
      retainOnSessionKeep: flag.default(false).describe('Keeps the files after a run with cleanup "keep".'),
    }).prefault({}),
  }).prefault({}),
});

const acp = section({
  enabled: flag.default(true).describe("false refuses every ACP spawn."),
  sandbox: flag
    .optional()
    .describe(
      "Unset: coding agents are confined, and outside a project they still ask. true: confined and unasked. false: unconfined.",
    ),
  maxConcurrentSessions: integer(1, 1000).default(8).describe("Live agent processes on one machine."),
  runtime: section({
    ttlMinutes: amount(YEAR_IN_MINUTES).default(15).describe("When an idle agent process ends. 0: never."),
  }).prefault({}),
  permissionMode: word(["ask", "approve-reads", "approve-all", "deny-all"])
    .optional()
    .describe(
      "What happens when an agent asks for permission. Unset: ask, or approve-all where a project or a setting confines it.",
    ),
  defaultAgent: name.optional().describe("The agent for a spawn that names none. Unset: the first one installed."),
  allowedAgents: z.array(text.toLowerCase()).optional().describe("The only agents that may be started. Unset: any."),
  agents: z
    .record(
      name,
      section({
        command: text.optional().describe("The program. A built-in harness needs none."),
        args: z.array(z.string()).optional().describe("Its arguments."),
        env: z.record(z.string(), z.string()).default({}).describe("Variables to pass to it, such as its API key."),
        state: pathList.optional().describe("Where it keeps its state, for the sandbox. Known for the built-in ones."),
        cost: cost.optional(),
      }),
    )
    .default({})
    .describe("Your own coding agents, and settings for the built-in ones."),
});

const ids = z.array(discordId, { error: 'must be a list of ids, such as ["123456789012345678"]' }).default([]);
const channel = section({
  agentId: name.optional().describe("The agent that answers here."),
  workspace: text.optional().describe("The folder that sessions started here work in."),
  tools: toolRule.optional().describe("Narrows the tools of every session started here."),
});
const guild = section({
  users: ids.describe("People who may use Bobbin in this server."),
  roles: ids.describe("Roles that may use Bobbin in this server."),
  channels: z.record(discordId, channel).default({}).describe("Settings for single channels and their threads."),
});

const discord = section({
  allowFrom: ids.describe("People who may use Bobbin, besides the application's owner or team."),
  approvers: ids.describe("Users or roles that answer approvals. Empty: whoever may prompt."),
  guilds: z.record(discordId, guild).optional().describe("If given, the only servers that Bobbin serves."),
  historyLimit: integer(0, 100).default(20).describe("How many earlier messages a mention gives its task. 0: none."),
  threadBindings: section({
    enabled: flag.default(true).describe("false binds no thread."),
    idleHours: amount(YEARS_IN_HOURS).default(24).describe("Unbinds a thread after this much quiet. 0: never."),
    maxAgeHours: amount(YEARS_IN_HOURS).default(0).describe("Unbinds a thread this long after binding. 0: never."),
    spawnSessions: flag.default(true).describe("Lets a spawn open a thread."),
    defaultSpawnContext: word(["fork", "isolated"]).default("fork").describe("What a spawn with a thread starts from."),
  }).prefault({}),
});

const usd = amount(1_000_000_000).optional();

export const configSchema = section({
  $schema: z.string().optional().describe("Lets an editor check this file."),
  models: section({
    retryMinutes: amount(1440).default(10).describe("How long a turn waits for a busy or failing provider."),
    providers: z.record(name, provider).default({}),
  }).prefault({}),
  agents: section({
    defaults: section({
      model: modelChoice.optional().describe("provider/id, or { primary, fallbacks }. Unset: by the first key set."),
      workspace: text
        .optional()
        .describe("The folder that agents work in. Unset: one for each agent, in the data folder."),
      sandbox: sandbox.prefault({}),
      contextLimits: contextLimits.prefault({}),
      subagents: subagents.prefault({}),
    }).prefault({}),
    list: z
      .array(agent)
      .min(1, "must name at least one agent")
      .default([{ id: "main" }])
      .describe("The native agents."),
  }).prefault({}),
  tools: tools.prefault({}),
  skills: section({
    dirs: pathList.default([]).describe("More folders of skills, which every native session may read."),
  }).prefault({}),
  acp: acp.prefault({}),
  mcp: mcp.prefault({}),
  voice,
  http,
  projects,
  people,
  triggers,
  channels: section({ discord: discord.prefault({}) }).prefault({}),
  retention: section({
    days: integer(1, 36_500)
      .optional()
      .describe("Deletes sessions this long after they were archived, but never unshipped work. Unset: keep all."),
  }).prefault({}),
  budget: section({
    sessionUsd: usd.describe("For one session with its descendants."),
    userDailyUsd: usd.describe("For one person's day (UTC)."),
    dailyUsd: usd.describe("For everybody's day (UTC)."),
  }).prefault({}),
});

export type Config = z.output<typeof configSchema>;
export type ProviderConfig = z.output<typeof provider>;
export type ModelConfig = z.output<typeof model>;
export type ModelChoice = z.output<typeof modelChoice>;
export type ToolRule = z.output<typeof toolRule>;
export type ChannelConfig = z.output<typeof channel>;
