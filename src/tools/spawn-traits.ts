// The policy for these three tools also decides who may spawn, and where coding agents may run. Their traits stand
// apart from their code, so that the host can ask without loading any tool.
import type { ToolTraits } from "../domain/tool-traits.ts";

export const WRITE: ToolTraits = { name: "write", group: "fs", profiles: ["coding"] };
export const EXEC: ToolTraits = { name: "exec", aliases: ["bash"], group: "runtime", profiles: ["coding"] };
export const SESSIONS_SPAWN: ToolTraits = { name: "sessions_spawn", group: "sessions", profiles: ["coding"] };
