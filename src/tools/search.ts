// With many tools, a model is told of two: one finds the others, and one calls them. Its list of tools then stays the
// same whatever it finds, and so does the cached prefix.
import { z } from "zod";
import { count, shorten } from "../base/text.ts";
import type { Json } from "../domain/entry.ts";
import { definitionOf } from "./definition.ts";
import { type AnyTool, defineTool } from "./tool.ts";

const MOST_LISTED = 30;
const MOST_LISTED_CHARS = 20_000;
const MOST_FOUND = 5;
const MOST_ALSO_NAMED = 30;
const MOST_WORDS = 20;
const CALL = "tool_call";

const searchInput = z.object({ query: z.string().describe("A few words, or a tool's name") });
const callInput = z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()).optional() });

/** What a model is told of, out of the tools that its policy allows. */
export function offeredTools(allowed: AnyTool[]): AnyTool[] {
  const searchable = allowed.filter((tool) => tool.searchable);
  const fits =
    searchable.length <= MOST_LISTED && JSON.stringify(searchable.map(definitionOf)).length <= MOST_LISTED_CHARS;
  const [first] = searchable;
  if (fits || !first) return allowed;

  const traits = { group: first.group, profiles: first.profiles };
  const families = new Set(searchable.map(({ name }) => name.split("__")[1] ?? name));
  const search = defineTool({
    ...traits,
    name: "tool_search",
    description: `Find more tools, for: ${shorten([...families].join(", "), 1000)}.`,
    input: searchInput,
    subject: ({ query }) => query,
    run: async ({ query }) => ({ text: describeMatches(searchable, query) }),
  });
  const call = defineTool({
    ...traits,
    name: CALL,
    description: "Call a tool that tool_search found.",
    input: callInput,
    run: async () => ({ text: "Name a tool that tool_search found.", failed: true }),
  });
  return [...allowed.filter((tool) => !tool.searchable), search, call];
}

/** The call that a `tool_call` stands for, so that policy, approval and the thread see the real tool. */
export function unwrap<Call extends { name: string; input: Json }>(call: Call): Call {
  if (call.name.toLowerCase() !== CALL) return call;
  const inner = callInput
    .extend({ arguments: z.record(z.string(), z.custom<Json>()).nullish() })
    .safeParse(call.input).data;
  return inner ? { ...call, name: inner.name.trim(), input: inner.arguments ?? {} } : call;
}

function describeMatches(tools: AnyTool[], query: string): string {
  const found = rank(tools, query);
  const namesOf = (some: AnyTool[]): string =>
    some
      .slice(0, MOST_ALSO_NAMED)
      .map(({ name }) => name)
      .join(", ");
  if (found.length === 0) return `None of ${count(tools.length, "tool")} matches. Some of them: ${namesOf(tools)}`;
  const best = found.slice(0, MOST_FOUND).map(definitionOf);
  const lines = best.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema }));
  const others = found.slice(MOST_FOUND);
  return [...lines, ...(others.length > 0 ? [`${others.length} more match less well: ${namesOf(others)}`] : [])].join(
    "\n",
  );
}

/** Best first. A word counts for more in a name than in a description, and for less the more tools have it. */
function rank(tools: AnyTool[], query: string): AnyTool[] {
  const wanted = query.trim().toLowerCase();
  const words = [...new Set(wanted.match(/[\p{L}\p{N}]+/gu))].slice(0, MOST_WORDS);
  const entries = tools.map((tool) => {
    const name = tool.name.toLowerCase();
    const isNamed = name === wanted || name.endsWith(`__${wanted}`);
    return { tool, name, description: tool.description.toLowerCase(), score: isNamed ? 1000 : 0 };
  });
  for (const stem of words.map((word) => word.replace(/(?<=...)s$/, ""))) {
    const having = entries.filter(({ name, description }) => name.includes(stem) || description.includes(stem));
    const rarity = Math.log(1 + entries.length / having.length);
    for (const entry of having) entry.score += rarity * (entry.name.includes(stem) ? 3 : 1);
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}
