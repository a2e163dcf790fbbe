import { oldestFirst } from "../../src/domain/audit.ts";
import { readTable } from "../../src/store/reader.ts";
import { openSqliteReader } from "../../src/store/sqlite-reader.ts";
import { call } from "../support/bot.ts";

export const ASKING = /^✋ <@/;

/** A model that runs each line of its prompt that starts with `$ `, one after the other. */
export function shellModel({ prompt, messages }) {
  const ran = messages
    .slice(messages.findLastIndex(({ role }) => role === "user"))
    .filter(({ role }) => role === "tool");
  const command = [...prompt.matchAll(/^\$ (.*)/gm)][ran.length]?.[1];
  return command ? call("exec", { command }) : "Done.";
}

/** All entries, oldest first, as a second process would read them. */
export async function trailOf(bot) {
  const reader = openSqliteReader(bot.dataDir);
  const entries = [];
  for await (const entry of readTable(reader, "audit")) entries.push(entry);
  await reader.close();
  return entries.sort(oldestFirst);
}

export const gistOf = ({ action, name, detail, outcome, allowedBy }) =>
  [action, name, detail, outcome, allowedBy?.kind].filter(Boolean).join(" | ");
