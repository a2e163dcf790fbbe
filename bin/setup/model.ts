import { existsSync } from "node:fs";
import { log, select, text } from "@clack/prompts";
import { quote } from "../../src/base/text.ts";
import { allAgents } from "../../src/config/agents.ts";
import { BUILT_IN_PROVIDERS, splitModelName } from "../../src/config/providers.ts";
import type { Settings } from "../../src/config/settings.ts";
import { httpUrl } from "../../src/config/values.ts";
import { installedHarnesses } from "../../src/runtimes/acp/harnesses.ts";
import { answerTo, askSecret } from "./asking.ts";
import type { Choices } from "./files.ts";

const OLLAMA = "http://localhost:11434/v1";

export interface Found {
  /** The default agent's model. */
  model?: string;
  /** The variable that this model needs, where it is not set. */
  missingKey?: string;
  agents: string[];
}

export function findModelsAndAgents(settings: Settings): Found {
  const model = allAgents(settings)[0]?.models[0];
  const { providerId } = splitModelName(model ?? "");
  const variable = BUILT_IN_PROVIDERS.find(({ id }) => id === providerId)?.variable;
  const own = settings.config.models.providers[providerId];
  const hasAccess = !variable || settings.env[variable] || own?.apiKey || own?.baseUrl;
  return { model, missingKey: hasAccess ? undefined : variable, agents: installedHarnesses(settings) };
}

export async function chooseModel(settings: Settings): Promise<Choices> {
  const { model, missingKey, agents } = findModelsAndAgents(settings);
  const keys = BUILT_IN_PROVIDERS.map(({ variable }) => variable).filter((variable) => settings.env[variable]);
  if (agents.length > 0) log.success(`Coding agents found, for /acp spawn: ${agents.join(", ")}.`);
  if (keys.length > 0) log.success(`Model keys found: ${keys.join(", ")}.`);
  if (model) log.success(`The default model is ${quote(model)}.`);
  if (missingKey) return askKey(missingKey);
  if (model) return {};

  const choice = await answerTo(
    select({
      message: "Which model should answer?",
      initialValue: agents.length > 0 ? "none" : undefined,
      options: [
        ...BUILT_IN_PROVIDERS.map(({ id, variable }) => ({ value: variable, label: id, hint: "needs an API key" })),
        // It goes in the config, and an existing one is left alone.
        ...(existsSync(settings.configFile)
          ? []
          : [{ value: "local", label: "a local server", hint: "such as Ollama" }]),
        { value: "none", label: agents.length > 0 ? "none: only the coding agents" : "none yet" },
      ],
    }),
  );
  if (choice === "local") return askLocalModel();
  if (choice !== "none") return askKey(choice);
  if (agents.length === 0) {
    log.warn("Bobbin starts once it has a model, or a coding agent such as\n`npm install -g opencode-ai`.");
  }
  return {};
}

async function askKey(variable: string): Promise<Choices> {
  return { variables: { [variable]: await askSecret(`Paste your ${variable}`) } };
}

async function askLocalModel(): Promise<Choices> {
  const baseUrl = await answerTo(
    text({
      message: "Its OpenAI-compatible address",
      placeholder: OLLAMA,
      defaultValue: OLLAMA,
      validate: (typed) =>
        httpUrl.safeParse(typed || OLLAMA).success ? undefined : "Start it with http:// or https://.",
    }),
  );
  const id = await answerTo(
    text({
      message: "The model's name on that server",
      validate: (typed = "") => (/^\S+$/.test(typed.trim()) ? undefined : "Give one word, such as qwen3:8b."),
    }),
  );
  return { localModel: { baseUrl: baseUrl.trim(), id: id.trim() } };
}
