import { z } from "zod";
import { modelName } from "./values.ts";

export const voice = z
  .strictObject({
    model: modelName.optional().describe("Transcribes voice messages. Unset: by an OpenAI or Gemini key."),
  })
  .prefault({});
