import { quote, unquote } from "../../src/base/text.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { worktreeOf } from "../../src/tasks/records.ts";
import { REVIEW_BUTTON, REVIEWS } from "../../src/tasks/reviews/contract.ts";
import { suggestHarnesses, suggestModels } from "../options.ts";

const review = defineAction({
  name: "review",
  description: "Have another agent review this task's change",
  does: "review.start",
  options: {
    agent: {
      type: "string",
      description: "A coding agent or provider/id. Default: not the author",
      suggest: async (...asked) => [...(await suggestHarnesses(...asked)), ...(await suggestModels(...asked))],
    },
    focus: { type: "string", description: "What to look at most" },
  },
  run: async (context, options) => startReview(context, await sessionHere(context), options),
});

async function startReview(
  { bot, member, place, cause }: Context,
  session: Session,
  { agent = "", focus }: { agent?: string; focus?: string },
): Promise<string> {
  worktreeOf(session);
  const askedBy = { id: member.id, name: member.name };
  const request = { key: session.key, cause, place, askedBy, agent: unquote(agent) || undefined, focus };
  const reviewer = await bot.sessions.workerOf(session, REVIEWS).start(request);
  return `${quote(reviewer)} is reviewing a copy of the change. Its findings will come here.`;
}

const start = sessionButton({
  does: "review.start",
  movesMessage: true,
  run: async (context, _interaction, _details, session) => ({ reply: await startReview(context, session, {}) }),
});

const stop = sessionButton({
  does: "review.stop",
  movesMessage: true,
  async run({ bot }, _, [, , id = ""], session) {
    await bot.sessions.workerOf(session, REVIEWS).stop({ id });
    return { leavesMessage: true };
  },
});

const send = sessionButton({
  does: "review.send",
  movesMessage: true,
  async run({ bot, member }, _, [, , id = ""], session) {
    await bot.sessions.workerOf(session, REVIEWS).sendToAuthor({ id, by: { id: member.id, name: member.name } });
    return { leavesMessage: true };
  },
});

export const frontFeature = (): FrontFeature => ({
  commands: [review],
  components: { [REVIEW_BUTTON]: { index: 1, acts: { start, stop, send } } },
});
