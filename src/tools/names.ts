export const TOOL_GROUPS = {
  "group:fs": ["read", "write", "edit", "apply_patch"],
  "group:runtime": ["exec", "process"],
  "group:web": ["web_fetch"],
  "group:memory": ["memory_get"],
  "group:messaging": ["message"],
  "group:sessions": [
    "sessions_spawn",
    "sessions_yield",
    "subagents",
    "sessions_send",
    "sessions_list",
    "sessions_history",
    "session_status",
  ],
} as const;

export type ToolName = (typeof TOOL_GROUPS)[keyof typeof TOOL_GROUPS][number];

export const TOOL_NAMES: ToolName[] = Object.values(TOOL_GROUPS).flat();
