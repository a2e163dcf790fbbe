import { Refusal } from "../../base/errors.ts";
import { isPrivatePlace, type Person } from "../../domain/place.ts";
import type { Answer, AskedQuestion, Field } from "../../domain/question.ts";
import { giveAnswer } from "../../host/questions.ts";
import { taskNeed } from "../../sessions/ownership.ts";
import { modalOf } from "../view/form.ts";
import { questionMessage } from "../view/question.ts";
import type { Context } from "./command.ts";
import type { ClickResult, Component, ComponentInteraction, Components } from "./component.ts";

const answering: Component = {
  does: ["question.answer", "approval.answer", "plan.approve"],
  isRelayed: true,
  async needs({ bot }, _, [id = ""]) {
    const asked = await bot.store.questions.findOpen(id);
    if (asked?.question.kind === "plan")
      return [await taskNeed(bot, "plan.approve", await bot.sessions.records.get(asked.sessionKey))];
    return [{ action: asked?.question.kind === "approval" ? "approval.answer" : "question.answer" }];
  },
  run: answerQuestion,
};

export const QUESTION_COMPONENTS: Components = {
  answer: answering,
  pick: answering,
  form: { ...answering, opensModal: true },
};

/** A click, a pick or a modal that answers an approval or a form. Of two at once, the first counts. */
function answerQuestion(
  context: Context,
  interaction: ComponentInteraction,
  [id = "", detail, picked]: string[],
): Promise<ClickResult> {
  const { bot, member, place } = context;
  return bot.channelLocks.run(`question/${id}`, async () => {
    const [asked, earlier] = await Promise.all([bot.store.questions.findOpen(id), bot.store.questions.findAnswer(id)]);
    if (earlier && "by" in earlier)
      throw new Refusal(`This button has lapsed: <@${earlier.by.id}> has answered already.`);
    if (!asked || earlier) throw new Refusal("This button has lapsed: the agent no longer waits for an answer.");
    if (isPrivatePlace(asked.place) && asked.place.channelId !== place.channelId)
      throw new Refusal("This button has lapsed: its session has moved.");

    const answer = answerOf(interaction, asked, { id: member.id, name: member.name }, detail, picked);
    const shown = bot.settings.secrets.hideIn(asked);
    if (!answer) return shown.question.kind === "form" ? { modal: modalOf(id, shown.question) } : {};
    const offer = asked.question.kind === "approval" && asked.question.offersRule;
    // The rule comes first, so that no crash leaves an answer that promises a rule which is not there.
    if (answer.decision === "always" && offer)
      await bot.store.rules.save({ ...offer, by: answer.by, at: bot.clock.now(), questionId: id });
    await giveAnswer(bot, id, answer);
    return { content: questionMessage(shown, answer, { users: [], roles: [] }).content };
  });
}

/** Undefined for the button that opens the modal. */
function answerOf(
  interaction: ComponentInteraction,
  { question }: AskedQuestion,
  by: Person,
  detail?: string,
  picked?: string,
): Answer | undefined {
  if (detail === "once" || detail === "session" || detail === "always" || detail === "deny")
    return { decision: detail, by };
  const fields = question.kind === "form" ? question.fields : [];
  const given = (index: number): readonly string[] => {
    if (picked !== undefined) return String(index) === detail ? [picked] : [];
    if (interaction.isStringSelectMenu()) return String(index) === detail ? interaction.values : [];
    const field = interaction.isModalSubmit() ? interaction.fields.fields.get(String(index)) : undefined;
    if (field && "values" in field) return field.values;
    return field && "value" in field && typeof field.value === "string" && field.value.trim()
      ? [field.value.trim()]
      : [];
  };
  if (interaction.isButton() && picked === undefined) return undefined;
  const values = fields.map((field, index): [string, string[]] => [field.id, valuesOf(field, given(index))]);
  return { decision: "submit", by, values: Object.fromEntries(values.filter(([, list]) => list.length > 0)) };
}

function valuesOf({ choices }: Field, given: readonly string[]): string[] {
  return choices ? given.flatMap((index) => choices[Number(index)]?.value ?? []) : [...given];
}
