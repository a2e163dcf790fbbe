import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { count, quote, shorten } from "../../base/text.ts";
import type { McpServerConfig } from "../../config/mcp.ts";
import type { ToolTraits } from "../../domain/tool-traits.ts";
import { portableName } from "../../tools/mcp-traits.ts";
import { type AnyTool, defineTool } from "../../tools/tool.ts";
import { outputOf } from "./results.ts";
import { type ObjectSchema, portableSchema } from "./schema.ts";

/** What a tool needs of its server. */
interface McpServer {
  name: string;
  config: McpServerConfig;
  traits: ToolTraits;
  call(tool: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
}

/** The limit of OpenAI and of Gemini. */
const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 2000;
const LARGEST_SCHEMA = 30_000;
const MOST_TOOLS = 1000;

/** A server's tools as Bobbin's, with a line on those that cannot be. */
export function toolsOf(server: McpServer, listed: ListedTool[]): { tools: AnyTool[]; leftOut: string[] } {
  const unique = [...new Map(listed.map((tool) => [tool.name, tool])).values()];
  const kept = unique.sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, MOST_TOOLS);
  const tooLarge = kept.filter(({ inputSchema }) => JSON.stringify(inputSchema).length > LARGEST_SCHEMA);
  const taken = new Set<string>();
  const tools = kept
    .filter((tool) => !tooLarge.includes(tool))
    .map((tool) => {
      const whole = server.traits.name + tool.name;
      const name = portableName(whole, LONGEST_NAME, taken.has(portableName(whole, LONGEST_NAME).toLowerCase()));
      taken.add(name.toLowerCase());
      return toolOf(server, name, tool);
    });
  const leftOut = [
    unique.length > MOST_TOOLS && `Only the first ${count(MOST_TOOLS, "tool")} of ${unique.length} are taken.`,
    tooLarge.length > 0 &&
      `Left out, for a schema over ${count(LARGEST_SCHEMA, "character")}: ${quote(tooLarge.map(({ name }) => name).join(", "))}.`,
  ];
  return { tools, leftOut: leftOut.filter((line) => line !== false) };
}

function toolOf(server: McpServer, name: string, listed: ListedTool): AnyTool {
  const inputSchema = portableSchema(listed.inputSchema);
  const isTrusted = server.config.trustReadOnly && listed.annotations?.readOnlyHint === true;
  return defineTool({
    ...server.traits,
    name,
    description: shorten(listed.description?.trim() || listed.title || listed.name, LONGEST_DESCRIPTION),
    // The server checks the arguments.
    input: z.record(z.string(), z.unknown()).transform((input) => withoutUnwantedNulls(input, inputSchema)),
    inputSchema,
    searchable: true,
    command: (input) =>
      isTrusted
        ? undefined
        : {
            tool: name,
            line: `${name} ${JSON.stringify(input, null, 2)}`,
            title: `Use ${listed.name} of ${server.name}`,
            ask: "always",
          },
    run: async (input, { turn }) => outputOf(await server.call(listed.name, input, turn.signal)),
  });
}

/** Some models write null for a parameter that they mean to leave out. It stays where the schema has a use for it. */
function withoutUnwantedNulls(input: Record<string, unknown>, { properties }: ObjectSchema): Record<string, unknown> {
  const takesNull = (name: string): boolean => /"null"|"nullable":true/.test(JSON.stringify(properties[name] ?? {}));
  return Object.fromEntries(Object.entries(input).filter(([name, value]) => value !== null || takesNull(name)));
}
