import { z } from "zod";
import { THINKING_LEVELS, type Thinking } from "../domain/thinking.ts";

const tidy = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);

/** One of a few words, in any letter case. */
export function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodPreprocess<z.ZodEnum<{ [Word in Words[number]]: Word }>> {
  return z.preprocess(tidy, z.enum(words, { error: `must be one of: ${words.join(", ")}` }));
}

/** For a value that JSON5 writes without quotes, since `"5"` looks like a number to whoever wrote it. */
function bare(rule: string): { error(issue: { input?: unknown }): string } {
  return { error: ({ input }) => (typeof input === "string" ? `${rule}, without quotes` : rule) };
}

export function integer(min: number, max: number): z.ZodInt {
  return z
    .int(bare(`must be a whole number from ${min} to ${max}`))
    .min(min)
    .max(max);
}

export function amount(max: number): z.ZodNumber {
  return z
    .number(bare(`must be a number from 0 to ${max}`))
    .min(0)
    .max(max);
}

export const flag = z.boolean(bare("must be true or false"));

export const text = z.string({ error: "must be text in quotes, not empty" }).trim().min(1);

export const discordId = z
  .string({
    error: ({ input }) =>
      typeof input === "number"
        ? 'needs quotes: a Discord id written as a bare number has lost digits. Copy it again, as "123456789012345678"'
        : "must be a Discord id of 15 to 20 digits (turn on Developer Mode, then Copy ID)",
  })
  .trim()
  .regex(/^\d{15,20}$/);

/** Agents, providers and harnesses: their names go into session keys and folder names. */
export const name = z
  .string({ error: "must be a name of up to 32 letters, digits, - and _" })
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/);

export const modelName = z
  .string({ error: 'must be written provider/id, such as "anthropic/claude-sonnet-5-5"' })
  .trim()
  .regex(/^[^/\s]+\/\S+$/);

export const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// address" });

export const thinking = word([...THINKING_LEVELS, "fast"]).transform(
  (level): Thinking => (level === "fast" ? "low" : level),
);
