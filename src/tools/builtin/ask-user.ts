import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { type Field, type Form, MOST_CHOICES } from "../../domain/question.ts";
import { answerText } from "../../domain/question-text.ts";
import { defineTool } from "../tool.ts";

export const askUserTool = defineTool({
  name: "ask_user",
  group: "messaging",
  profiles: ["messaging", "coding"],
  description: "Ask a person, if a wrong guess would be costly.",
  input: z.object({ question: z.string(), options: z.array(z.string()).optional() }),
  isRepeatable: true,
  async run({ question, options = [] }, { turn, callId }) {
    const form = formOf(question.trim(), [...new Set(options.map((option) => option.trim()).filter(Boolean))]);
    const answer = await turn.ask(callId, form);
    if ("by" in answer || !turn.signal.aborted) return { text: answerText(form, answer) };
    return { text: "No answer yet. If one comes, it is your next message.", endsTurn: true };
  },
});

function formOf(message: string, options: string[]): Form {
  if (!message) throw new Refusal("The question is empty.");
  if (options.length > MOST_CHOICES) throw new Refusal(`Give at most ${MOST_CHOICES} options.`);
  const choices = options.map((label) => ({ value: label, label }));
  const choice: Field[] = choices.length > 0 ? [{ id: "choice", label: "Options", required: false, choices }] : [];
  const words = { id: "words", label: "Your answer", required: choices.length === 0, isOwnWords: true };
  return { kind: "form", message, fields: [...choice, words] };
}
