import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import { word } from "../../config/values.ts";
import { describeSession } from "../../domain/activity.ts";
import { matchTarget } from "../../domain/targets.ts";
import { defineSessionTool } from "../tool.ts";

export const subagentsTool = defineSessionTool({
  name: "subagents",
  group: "sessions",
  profiles: ["coding"],
  description: "List, steer or kill your own children.",
  input: z.object({
    action: word(["list", "steer", "kill"]).default("list"),
    target: z.string().optional().describe("Number, taskName, label or key; kill also takes all"),
    message: z.string().optional().describe("For steer"),
  }),
  subject: ({ action, target = "" }) => `${action} ${target}`,
  async run({ action, target = "", message }, { peers, callId }) {
    const children = await peers.children();
    if (action === "list") {
      const activity = await peers.activity();
      const lines = children.map((child, index) => `${index + 1}. ${describeSession(child, activity.get(child.key))}`);
      return { text: lines.join("\n") || "You have no children." };
    }
    if (action === "kill" && target.trim().toLowerCase() === "all") {
      const stopped = await Promise.all(children.map((each) => peers.kill(each)));
      const total = stopped.reduce((sum, each) => sum + each, 0);
      return { text: `Stopped ${count(total, "session")}.` };
    }
    const child = matchTarget(children, target);
    if (!child) throw new Refusal(`${quote(target)} is none of your children. List them first.`);
    if (action === "kill") return { text: `Stopped ${count(await peers.kill(child), "session")}.` };
    if (!message?.trim()) throw new Refusal("steer needs a message.");
    const joined = await peers.steer(callId, child, message);
    return {
      text: joined ? "It gets the message at its next step." : "It had no run, so this is a new one. It will announce.",
    };
  },
});
