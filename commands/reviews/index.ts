import { quote, unquote } from "../../src/base/text.ts";
import { worktreeOf } from "../../src/changes/records.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { REVIEW_BUTTON, REVIEWS } from "../../src/reviews/contract.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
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
  async run(context, { agent = "", focus }) {
    const { bot, member, place, cause } = context;
    const session = await sessionHere(context);
    worktreeOf(session);
    const askedBy = { id: member.id, name: member.name };
    const request = { key: session.key, cause, place, askedBy, agent: unquote(agent) || undefined, focus };
    const reviewer = await bot.sessions.workerOf(session, REVIEWS).start(request);
    return `${quote(reviewer)} is reviewing a copy of the change. Its findings will come here.`;
  },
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
  components: { [REVIEW_BUTTON]: { index: 1, acts: { stop, send } } },
});
