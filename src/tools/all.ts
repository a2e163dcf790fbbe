import { z } from "zod";
import { applyPatchTool } from "./builtin/apply-patch.ts";
import { editTool } from "./builtin/edit.ts";
import { execTool } from "./builtin/exec.ts";
import { memoryGetTool } from "./builtin/memory-get.ts";
import { messageTool } from "./builtin/message.ts";
import { processTool } from "./builtin/process.ts";
import { readTool } from "./builtin/read.ts";
import { sessionStatusTool } from "./builtin/session-status.ts";
import { sessionsHistoryTool } from "./builtin/sessions-history.ts";
import { sessionsListTool } from "./builtin/sessions-list.ts";
import { sessionsSendTool } from "./builtin/sessions-send.ts";
import { sessionsSpawnTool } from "./builtin/sessions-spawn.ts";
import { sessionsYieldTool } from "./builtin/sessions-yield.ts";
import { subagentsTool } from "./builtin/subagents.ts";
import { webFetchTool } from "./builtin/web-fetch.ts";
import { writeTool } from "./builtin/write.ts";
import type { ToolName } from "./names.ts";
import type { SessionToolContext, Tool } from "./tool.ts";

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
