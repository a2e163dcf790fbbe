import type { AnyTool } from "../tool.ts";
import { applyPatchTool } from "./apply-patch.ts";
import { askUserTool } from "./ask-user.ts";
import { editTool } from "./edit.ts";
import { execTool } from "./exec.ts";
import { memoryGetTool } from "./memory-get.ts";
import { messageTool } from "./message.ts";
import { processTool } from "./process.ts";
import { readTool } from "./read.ts";
import { screenshotTool } from "./screenshot.ts";
import { sessionStatusTool } from "./session-status.ts";
import { sessionsHistoryTool } from "./sessions-history.ts";
import { sessionsListTool } from "./sessions-list.ts";
import { sessionsSendTool } from "./sessions-send.ts";
import { sessionsSpawnTool } from "./sessions-spawn.ts";
import { sessionsYieldTool } from "./sessions-yield.ts";
import { subagentsTool } from "./subagents.ts";
import { webFetchTool } from "./web-fetch.ts";
import { writeTool } from "./write.ts";

/** In the order in which a model is told of them. */
export const BUILT_IN_TOOLS: AnyTool[] = [
  readTool,
  writeTool,
  editTool,
  applyPatchTool,
  execTool,
  processTool,
  webFetchTool,
  memoryGetTool,
  messageTool,
  askUserTool,
  sessionsSpawnTool,
  sessionsYieldTool,
  subagentsTool,
  sessionsSendTool,
  sessionsListTool,
  sessionsHistoryTool,
  sessionStatusTool,
  screenshotTool,
];
