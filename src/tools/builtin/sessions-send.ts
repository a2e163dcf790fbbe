import { z } from "zod";
import { defineSessionTool } from "../tool.ts";

export const sessionsSendTool = defineSessionTool({
  name: "sessions_send",
  group: "sessions",
  profiles: ["messaging", "coding"],
  topLevelOnly: true,
  description: "Send a message to another session, and wait for its answer.",
  input: z.object({
    sessionKey: z.string(),
    message: z.string().trim().min(1),
    timeoutSeconds: z.number().min(0).max(3600).default(30).describe("0: do not wait"),
  }),
  subject: ({ message }) => message,
  async run({ sessionKey, message, timeoutSeconds }, { peers, callId, turn }) {
    const wait = { seconds: timeoutSeconds, signal: turn.signal };
    const answer = await peers.send(callId, await peers.reach(sessionKey), message, wait);
    return { text: answer ?? "Sent, and not yet answered. The answer will arrive as an announce." };
  },
});
