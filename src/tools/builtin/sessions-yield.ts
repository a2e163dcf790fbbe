import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { defineSessionTool } from "../tool.ts";

export const sessionsYieldTool = defineSessionTool({
  name: "sessions_yield",
  group: "sessions",
  profiles: ["coding"],
  description: "End your turn and wait. The next announce wakes you.",
  input: z.object({}),
  async run(_, { peers }) {
    if (!peers.expectsAnnounce())
      throw new Refusal("Nothing is at work for you, so nothing would wake you. Answer now.");
    return { text: "Waiting for the next announce.", endsTurn: true };
  },
});
