import { z } from "zod";
import type { Json, ToolCallPart } from "../../domain/entry.ts";
import type { RawCall } from "./reply.ts";

export const REDACTED = "__OPENCLAW_REDACTED__";
const DEEPEST_NESTING = 32;
const ABOUT_THE_FILE = ["name", "encoding", "mimeType"];

export interface ParsedCall {
  /** What the transcript keeps. */
  stored: ToolCallPart;
  /** What the tool runs with. It lives in memory only. */
  input: Json;
}

const argumentsSchema = z.record(z.string(), z.custom<Json>());

/** Attachments are redacted in any call that has them, so a misspelt tool name cannot get their content stored. */
export function parseCall({ id, name, input: written, provider }: RawCall): ParsedCall {
  const stored: ToolCallPart = { type: "tool-call", id, name: name.trim().slice(0, 64), input: {}, provider };
  let input: Record<string, Json>;
  try {
    input = argumentsSchema.parse(JSON.parse(written.trim() || "{}"));
  } catch {
    // The parser's own message quotes the text, which may be an attachment.
    return { stored: { ...stored, defect: "The arguments are not a valid JSON object. Call it again." }, input: {} };
  }
  if (nestsDeeperThan(DEEPEST_NESTING, input)) {
    return { stored: { ...stored, defect: `The arguments nest deeper than ${DEEPEST_NESTING} levels.` }, input: {} };
  }
  const safe = redactIn(input);
  const redacted = JSON.stringify(safe) !== JSON.stringify(input);
  return { stored: { ...stored, input: safe, redacted: redacted || undefined }, input };
}

function nestsDeeperThan(levels: number, value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(levels - 1, inner));
}

function redactIn(value: Json, isAttachment = false): Json {
  if (typeof value !== "object" || value === null) return isAttachment && value !== null ? REDACTED : value;
  if (Array.isArray(value)) return value.map((inner) => redactIn(inner, isAttachment));
  const entries = Object.entries(value).map(([key, inner = null]) => {
    const describes = ABOUT_THE_FILE.includes(key) && typeof inner === "string";
    return [key, describes ? inner : redactIn(inner, isAttachment || key.trim().toLowerCase() === "attachments")];
  });
  return Object.fromEntries(entries);
}
