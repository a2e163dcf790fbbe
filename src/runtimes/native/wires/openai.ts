import { createOpenAI } from "@ai-sdk/openai";
import { baseUrlOf, keyOf, type WireFactory } from "./wire.ts";

export const createWire: WireFactory = (provider, modelId) => ({
  connect: (fetch) => createOpenAI({ baseURL: baseUrlOf(provider), apiKey: keyOf(provider), fetch }).responses(modelId),
  // The transcript is the only state: with `store`, OpenAI would expect to be sent ids in place of earlier replies.
  options: { openai: { store: false } },
  // The Responses API is strict unless told, and then takes every parameter for required.
  adapt: (request) => ({ ...request, tools: request.tools?.map((tool) => ({ ...tool, strict: false })) }),
  thinksInSilence: true,
});
