import { ButtonStyle } from "discord.js";
import type { Answer, AskedQuestion, Plan } from "../../domain/question.ts";
import { plain } from "../markdown/escape.ts";
import { buttons, customId, type Outgoing, quiet } from "./message.ts";

/** It follows the plan's own text, which is posted as any answer is, however long. */
export function planMessage({ id, asker }: AskedQuestion, { owner }: Plan, answer: Answer | undefined): Outgoing {
  if (answer) return { content: verdictOf(answer) };
  const hint = asker ? `Planned by ${plain(asker, 60)}` : "Write here to revise it";
  return {
    content: `📋 <@${owner}> **The plan is ready**\n${quiet("No file changes until it is approved", hint)}`,
    components: [buttons(["Approve plan", customId("answer", id, "once"), ButtonStyle.Success])],
    ping: { users: [owner] },
  };
}

function verdictOf(answer: Answer): string {
  if (answer.decision === "once") return `✅ Plan approved by <@${answer.by.id}>`;
  if ("by" in answer) return `✏️ <@${answer.by.id}> asked for changes to this plan`;
  return "⌛ This plan has lapsed. Write here for a new one.";
}
