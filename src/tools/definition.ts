import { z } from "zod";
import type { AnyTool } from "./tool.ts";

export interface ToolDefinition {
  type: "function";
  name: string;
  description: string;
  inputSchema: object;
}

/** Every request carries the definitions, so each is made once. */
const definitions = new WeakMap<AnyTool, ToolDefinition>();

/** What a model is told of a tool. */
export function definitionOf(tool: AnyTool): ToolDefinition {
  const known = definitions.get(tool);
  if (known) return known;
  const inputSchema = tool.inputSchema ?? schemaOf(tool);
  const definition: ToolDefinition = { type: "function", name: tool.name, description: tool.description, inputSchema };
  definitions.set(tool, definition);
  return definition;
}

function schemaOf(tool: AnyTool): object {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(tool.input, {
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return inputSchema;
}
