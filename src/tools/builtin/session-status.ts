import { z } from "zod";
import { factsAbout } from "../../config/session-facts.ts";
import { defineTool } from "../tool.ts";

export const sessionStatusTool = defineTool({
  name: "session_status",
  group: "sessions",
  profiles: ["minimal", "messaging", "coding"],
  topLevelOnly: true,
  description: "Your session's model, context use and cost, and the time.",
  input: z.object({}),
  async run(_, { turn, settings, clock }) {
    const facts = [
      ...factsAbout(settings, turn.session),
      ["Key", turn.session.key],
      ["Time", new Date(clock.now()).toISOString()],
    ];
    return { text: facts.map(([label, value]) => `${label}: ${value}`).join("\n") };
  },
});
