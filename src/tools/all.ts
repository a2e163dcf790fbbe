import { z } from "zod";
import { applyPatchTool } from "./apply-patch.ts";
import { editTool } from "./edit.ts";
import { execTool } from "./exec.ts";
import { memoryGetTool } from "./memory-get.ts";
import { messageTool } from "./message.ts";
import type { ToolName } from "./names.ts";
import { processTool } from "./process.ts";
import { readTool } from "./read.ts";
import { sessionStatusTool } from "./session-status.ts";
import { sessionsHistoryTool } from "./sessions-history.ts";
import { sessionsListTool } from "./sessions-list.ts";
import { sessionsSendTool } from "./sessions-send.ts";
import { sessionsSpawnTool } from "./sessions-spawn.ts";
import { sessionsYieldTool } from "./sessions-yield.ts";
import { subagentsTool } from "./subagents.ts";
import type { SessionToolContext, Tool } from "./tool.ts";
import { webFetchTool } from "./web-fetch.ts";
import { writeTool } from "./write.ts";

export const ALL_TOOLS: Tool<unknown, SessionToolContext>[] = [
  readTool,
  writeTool,
  editTool,
  applyPatchTool,
  execTool,
  processTool,
  webFetchTool,
  memoryGetTool,
  messageTool,
  sessionsSpawnTool,
  sessionsYieldTool,
  subagentsTool,
  sessionsSendTool,
  sessionsListTool,
  sessionsHistoryTool,
  sessionStatusTool,
];

export interface ToolDefinition {
  type: "function";
  name: ToolName;
  description: string;
  inputSchema: object;
}

const DEFINITIONS = ALL_TOOLS.map(({ name, description, input }): ToolDefinition => {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { type: "function", name, description, inputSchema };
});

/** What a model is told of the tools. */
export function definitionsOf(names: ToolName[]): ToolDefinition[] {
  return DEFINITIONS.filter(({ name }) => names.includes(name));
}
