import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { baseUrlOf, keyOf, type WireFactory } from "./wire.ts";

export const createWire: WireFactory = (provider, modelId) => ({
  connect: (fetch) =>
    createGoogleGenerativeAI({ baseURL: baseUrlOf(provider, "v1beta"), apiKey: keyOf(provider), fetch })(modelId),
  thinksInSilence: true,
});
