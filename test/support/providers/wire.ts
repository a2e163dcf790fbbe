import { createHash } from "node:crypto";

/** A request that the real service would not take, with its status and body. */
export class Refused extends Error {
  constructor(status, body) {
    super(`${status} ${JSON.stringify(body)}`);
    this.status = status;
    this.body = body;
  }
}

const sorted = (_, value) =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
    : value;

/** Stands for a signature. The order of keys does not count, as a service signs what it has parsed. */
export const digest = (...values) => createHash("sha256").update(JSON.stringify(values, sorted)).digest("hex");

export const tokensOf = (value) => Math.ceil(JSON.stringify(value).length / 4);

export const data = (payload) => `data: ${JSON.stringify(payload)}\n\n`;

export const event = (type, fields = {}) => `event: ${type}\n${data({ type, ...fields })}`;

/** Content may be written as a string, which stands for one text block. */
export const blocksOf = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);

export const textOf = (content) =>
  blocksOf(content)
    .map(({ text }) => text ?? "")
    .join("");

/** The items at the end of a list that all fit. */
export const trailing = (items, fits) => items.slice(items.findLastIndex((item) => !fits(item)) + 1);

export const cacheMarksOf = (blocks) => blocks.filter((block) => block.cache_control).length;
