import { Refusal } from "../../base/errors.ts";
import { offeredModels, splitModelName } from "../../config/providers.ts";
import type { Settings } from "../../config/settings.ts";

const BY_KEY = ["openai/gpt-4o-mini-transcribe", "google/gemini-3.5-transcribe"];

export function voiceModelOf(settings: Settings): string {
  const providers = offeredModels(settings).map((model) => splitModelName(model).providerId);
  const model =
    settings.config.voice.model ?? BY_KEY.find((name) => providers.includes(splitModelName(name).providerId));
  if (model) return model;
  throw new Refusal("To use voice messages, put OPENAI_API_KEY or GEMINI_API_KEY in .env, or set `voice.model`.");
}
