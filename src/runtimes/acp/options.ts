import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { deferred } from "../../base/waiting.ts";
import type { Choice, Setting } from "../../domain/coding-agent.ts";
import type { AgentProcess } from "./agent-process.ts";

export type Category = "mode" | "model" | "thought_level" | "collaboration_mode";

/** The SDK checks notifications but no responses, and one odd entry should not hide the others. */
function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(z.unknown())
    .catch([])
    .transform((values) => values.flatMap((value) => item.safeParse(value).data ?? []));
}

const named = z.object({ name: z.string(), description: z.string().optional().catch(undefined) });
const choice = named.extend({ value: z.string() });
const choiceOrGroup = z.union([
  choice.transform((one) => [one]),
  z.object({ options: listOf(choice) }).transform((group) => group.options),
]);
const select = z.object({
  id: z.string(),
  category: z.string().nullish(),
  currentValue: z.string(),
  options: listOf(choiceOrGroup),
});
const modes = z.object({
  currentModeId: z.string(),
  availableModes: listOf(named.extend({ id: z.string() }).transform(({ id, ...rest }) => ({ value: id, ...rest }))),
});
/** Dropped from the protocol, but gemini has no other way to choose a model. */
const models = z.object({
  currentModelId: z.string(),
  availableModels: listOf(
    named.extend({ modelId: z.string() }).transform(({ modelId, ...rest }) => ({ value: modelId, ...rest })),
  ),
});
const advertised = z
  .object({
    configOptions: listOf(select).optional(),
    modes: modes.optional().catch(undefined),
    models: models.optional().catch(undefined),
  })
  .catch({});

/** What an agent lets its client choose, whichever of the protocol's ways it says so in. */
export class AgentOptions {
  commands: Choice[] = [];
  readonly commandsCame = deferred();
  readonly #settings = new Map<string, Setting & { configId?: string }>();

  get(category: Category): Setting {
    const { current, choices = [] } = this.#settings.get(category) ?? {};
    return { current, choices };
  }

  /** Takes any answer or update that may list them. */
  read(message: unknown): void {
    const { configOptions, modes, models } = advertised.parse(message);
    if (modes) this.#settings.set("mode", { current: modes.currentModeId, choices: modes.availableModes });
    if (models) this.#settings.set("model", { current: models.currentModelId, choices: models.availableModels });
    // The first of a category is the agent's main one.
    for (const { id, category, currentValue, options } of configOptions?.toReversed() ?? []) {
      this.#settings.set(category ?? id, { configId: id, current: currentValue, choices: options.flat() });
    }
  }

  follow(update: SessionUpdate): void {
    if (update.sessionUpdate === "config_option_update") this.read(update);
    if (update.sessionUpdate === "current_mode_update") this.#setCurrent("mode", update.currentModeId);
    if (update.sessionUpdate === "available_commands_update") {
      this.commands = update.availableCommands.map(({ name, description }) => ({ value: name, name, description }));
      this.commandsCame.resolve();
    }
  }

  async set(process: AgentProcess, sessionId: string, category: Category, value: string): Promise<void> {
    const configId = this.#settings.get(category)?.configId;
    const [method, params] = configId
      ? ["session/set_config_option", { configId, value }]
      : [`session/set_${category}`, { [`${category}Id`]: value }];
    const answer = await process.call(method, (agent) => agent.request(method, { sessionId, ...params }));
    this.#setCurrent(category, value);
    this.read(answer);
  }

  #setCurrent(category: Category, current: string): void {
    this.#settings.set(category, { choices: [], ...this.#settings.get(category), current });
  }
}
