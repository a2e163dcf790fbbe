import { hostname } from "node:os";
import { z } from "zod";
import { proxyUrl } from "./proxy.ts";
import { httpUrl, word } from "./values.ts";

export type Variables = Record<string, string | undefined>;

const key = z.string().regex(/^[!-~]+$/, "must hold no spaces or special characters: paste it again");

export const environmentSchema = z.object({
  DISCORD_TOKEN: z
    .string()
    .transform((token) => token.replace(/^Bot\s+/i, ""))
    .pipe(key)
    .optional(),
  ANTHROPIC_API_KEY: key.optional(),
  OPENAI_API_KEY: key.optional(),
  GEMINI_API_KEY: key.optional(),
  OPENROUTER_API_KEY: key.optional(),
  BOBBIN_CONFIG: z.string().optional(),
  BOBBIN_DATA_DIR: z.string().default("~/.bobbin"),
  DISCORD_API_URL: httpUrl.transform((url) => url.replace(/\/+$/, "")).default("https://discord.com/api"),
  HTTPS_PROXY: proxyUrl.optional(),
  HTTP_PROXY: proxyUrl.optional(),
  NO_PROXY: z.string().optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must start with postgres://; leave it unset for SQLite")
    .optional(),
  BOBBIN_WORKER: z
    .string()
    .regex(/^[\w.-]{1,64}$/, "must be a name of up to 64 letters, digits, dots, - and _")
    .default(hostname),
  BOBBIN_HTTP_PORT: z
    .string()
    .refine((port) => /^\d+$/.test(port) && Number(port) <= 65_535, "must be a number up to 65535")
    .optional(),
  LOG_LEVEL: word(["trace", "debug", "info", "warn", "error", "fatal", "silent"]).default("info"),
});

export type Environment = z.output<typeof environmentSchema>;
