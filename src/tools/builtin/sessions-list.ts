import { z } from "zod";
import { describeSession } from "../../domain/activity.ts";
import { defineSessionTool } from "../tool.ts";

export const sessionsListTool = defineSessionTool({
  name: "sessions_list",
  group: "sessions",
  profiles: ["messaging", "coding"],
  description: "List the sessions that you can see.",
  input: z.object({ limit: z.int().min(1).max(500).default(50) }),
  async run({ limit }, { peers }) {
    const [sessions, activity] = await Promise.all([peers.visible(), peers.activity()]);
    const lines = sessions.slice(0, limit).map((session) => describeSession(session, activity.get(session.key)));
    return { text: lines.join("\n") };
  },
});
