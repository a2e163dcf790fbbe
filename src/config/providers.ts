import { Refusal } from "../base/errors.ts";
import { quote, unquote } from "../base/text.ts";
import type { ModelChoice, ProviderConfig } from "./schema.ts";
import type { Settings } from "./settings.ts";

/** In the order in which a key picks the default model. */
export const BUILT_IN_PROVIDERS = [
  {
    id: "anthropic",
    variable: "ANTHROPIC_API_KEY",
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com/v1",
    model: "claude-sonnet-5-5",
  },
  {
    id: "openai",
    variable: "OPENAI_API_KEY",
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    model: "gpt-5.5",
  },
  {
    id: "google",
    variable: "GEMINI_API_KEY",
    api: "google-generative-ai",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    model: "gemini-3.5-flash",
  },
  {
    id: "openrouter",
    variable: "OPENROUTER_API_KEY",
    api: "openai-completions",
    baseUrl: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-sonnet-5.5",
  },
] as const;

export const NO_MODEL = `No model is set up. Put one of ${BUILT_IN_PROVIDERS.map(({ variable }) => variable).join(", ")} in .env, or set agents.defaults.model.`;

export interface Provider extends Required<Omit<ProviderConfig, "apiKey">> {
  id: string;
  apiKey?: string;
  /** Where the operator sets the key. */
  keySetting: string;
}

export function splitModelName(model: string): { providerId: string; modelId: string } {
  const [providerId = "", ...rest] = model.split("/");
  return { providerId: providerId.toLowerCase(), modelId: rest.join("/") };
}

/** The provider of `provider/id`, ready to call. */
export function providerOf({ config, env }: Settings, model: string): Provider {
  const { providerId: id } = splitModelName(model);
  const builtIn = BUILT_IN_PROVIDERS.find((provider) => provider.id === id);
  const own = Object.hasOwn(config.models.providers, id) ? config.models.providers[id] : undefined;
  const baseUrl = own?.baseUrl ?? builtIn?.baseUrl;
  if (!baseUrl) {
    const known = new Set([
      ...BUILT_IN_PROVIDERS.map((provider) => provider.id),
      ...Object.keys(config.models.providers),
    ]);
    throw new Refusal(
      `${quote(id)} is not a provider. Use one of ${[...known].join(", ")}, or add it to models.providers.`,
    );
  }
  const apiKey = own?.apiKey || (builtIn && env[builtIn.variable]);
  if (builtIn && !apiKey && !own?.baseUrl) {
    throw new Refusal(`The model ${quote(model)} needs ${builtIn.variable}. Put it in .env and run \`/admin reload\`.`);
  }
  const keySetting = builtIn && !own?.apiKey ? builtIn.variable : `models.providers.${id}.apiKey`;
  const api = own?.api ?? builtIn?.api ?? "openai-completions";
  return { id, baseUrl, apiKey, api, keySetting, models: own?.models ?? [] };
}

/** The primary model, then its fallbacks. */
export function modelChain(choice: ModelChoice | undefined): string[] {
  if (choice === undefined) return [];
  return typeof choice === "string" ? [choice] : [choice.primary, ...choice.fallbacks];
}

/** The models known by name. The first is the default where the config names none. */
export function offeredModels({ config, env }: Settings): string[] {
  const keyed = BUILT_IN_PROVIDERS.filter(({ id, variable }) => env[variable] || config.models.providers[id]?.apiKey);
  const builtIn = keyed.map(({ id, model }) => `${id}/${model}`);
  const listed = Object.entries(config.models.providers).flatMap(([id, { models }]) =>
    models.map((model) => `${id}/${model.id}`),
  );
  const chosen = [config.agents.defaults, ...config.agents.list].flatMap((agent) => [
    ...modelChain(agent.model),
    ...modelChain(agent.subagents?.model),
  ]);
  return [...new Set([...builtIn, ...listed, ...chosen])];
}

/** A model as a person or an agent typed it, checked and in its usual spelling. */
export function parseModel(settings: Settings, typed: string): string {
  const model = unquote(typed);
  const offered = offeredModels(settings);
  const known = offered.find((candidate) => candidate.toLowerCase() === model.toLowerCase()) ?? model;
  if (!/^[^/\s]+\/\S{1,200}$/.test(known)) {
    throw new Refusal(
      `${quote(typed)} is not a model. Write provider/id, such as ${quote(offered[0] ?? "openai/gpt-5.5")}.`,
    );
  }
  return `${providerOf(settings, known).id}/${splitModelName(known).modelId}`;
}
