import { z } from "zod";
import type { Action } from "./protocol.ts";

const upload = z.object({ name: z.string().min(1), base64: z.base64() });
const values = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), upload]));
const inChannel = z.object({ channelId: z.string() });
const onMessage = inChannel.extend({ messageId: z.string() });

export const actionSchema: z.ZodType<Action> = z.discriminatedUnion("type", [
  inChannel
    .extend({ type: z.literal("say"), text: z.string(), files: z.array(upload).max(10) })
    .refine(({ text, files }) => text.trim() || files.length > 0, "A message needs a text or a file"),
  inChannel.extend({ type: z.literal("command"), line: z.string(), values }),
  inChannel.extend({
    type: z.literal("autocomplete"),
    line: z.string(),
    focused: z.string(),
    typed: z.string(),
    values,
  }),
  onMessage.extend({ type: z.literal("message-command"), name: z.string() }),
  onMessage.extend({ type: z.literal("click"), label: z.string() }),
  onMessage.extend({ type: z.literal("select"), index: z.int(), values: z.array(z.string()) }),
  onMessage.extend({ type: z.literal("dismiss") }),
  inChannel.extend({
    type: z.literal("submit"),
    modalId: z.string(),
    fields: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
  }),
]);
