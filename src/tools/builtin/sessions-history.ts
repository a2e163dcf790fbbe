import { z } from "zod";
import { linesOf } from "../../domain/history.ts";
import { defineSessionTool } from "../tool.ts";

export const sessionsHistoryTool = defineSessionTool({
  name: "sessions_history",
  group: "sessions",
  profiles: ["messaging", "coding"],
  description: "Read the latest messages of a session.",
  input: z.object({
    sessionKey: z.string(),
    limit: z.int().min(1).max(1000).default(20),
    includeTools: z.boolean().default(false),
  }),
  async run({ sessionKey, limit, includeTools }, { peers }) {
    const entries = await peers.entriesOf(await peers.reach(sessionKey));
    const lines = linesOf(entries).filter(({ role }) => includeTools || role !== "tool");
    const shown = lines.slice(-limit).map(({ role, text }) => `${role}: ${text}`);
    return { text: shown.join("\n\n") || "Nothing has been said there." };
  },
});
