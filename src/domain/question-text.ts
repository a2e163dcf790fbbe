import type { Answer, Field, Form, Question } from "./question.ts";

/** The labels of what was chosen, or what was typed. */
export function shownValuesOf({ id, choices }: Field, values: Record<string, string[]>): string[] {
  const given = Object.hasOwn(values, id) ? (values[id] ?? []) : [];
  return given.map((value) => choices?.find((choice) => choice.value === value)?.label ?? value);
}

/** All of a form's words. */
export function wholeOf({ message, fields }: Form): string {
  const line = ({ label, description }: Pick<Field, "label" | "description">): string =>
    description ? `${label}: ${description}` : label;
  const sections = fields
    .filter(({ isOwnWords }) => !isOwnWords)
    .map((field) => [line(field), ...(field.choices ?? []).map((choice) => `- ${line(choice)}`)]);
  return [message, ...sections.map((lines) => lines.join("\n"))].join("\n\n");
}

/** What an agent reads above an answer that comes after its turn. It may take the call for one that was refused. */
export function questionText(question: Question): string {
  if (question.kind === "plan") return "[Your plan was shown to them. Their answer]";
  const asked = question.kind === "form" ? [question.answeredBefore, wholeOf(question)] : [];
  return ["[You asked this, and your turn was paused to wait]", ...asked, "[The answer]"].filter(Boolean).join("\n");
}

/** An answer that was not written in the thread, as an agent reads it. */
export function answerText(question: Question, answer: Answer): string {
  if (question.kind === "plan")
    return answer.decision === "once"
      ? "I approve the plan. Planning is over and files can change now, so carry it out."
      : "Nobody could approve the plan, so no file can change. Say so in one sentence, and stop.";
  if (answer.decision === "submit" && question.kind === "form") {
    const lines = question.fields.flatMap((field) => {
      const given = shownValuesOf(field, answer.values).join(", ");
      return given
        ? [question.fields.filter(({ isOwnWords }) => !isOwnWords).length > 1 ? `${field.label}: ${given}` : given]
        : [];
    });
    if (lines.length > 0) return lines.join("\n");
  }
  const cause = "by" in answer ? `${answer.by.name} chose not to answer` : "Nobody could answer";
  return `${cause}. Go on as you think best, and say what you assumed.`;
}
