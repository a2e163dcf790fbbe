import { ButtonStyle } from "discord.js";
import { DAY } from "../../src/base/clock.ts";
import { Refusal } from "../../src/base/errors.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { defineComponent } from "../../src/discord/interactions/component.ts";
import { sessionById } from "../../src/discord/interactions/session-buttons.ts";
import { buttons, customId, quiet } from "../../src/discord/view/message.ts";
import { need } from "../../src/domain/rights.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { transfersOf } from "../../src/features/transfer/contract.ts";
import { checkOffer, transferSession } from "../../src/features/transfer/transfer.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

const OFFER_STANDS = DAY;
const MEANING = "Its pings and what its work costs from then on would be yours. The offer stands for a day.";

const offer = defineAction({
  name: "transfer",
  description: "Hand a session, its pings and its cost to somebody else",
  does: "transfer.offer",
  usedIn: "thread",
  isPublic: true,
  options: { to: { type: "user", description: "Who takes it over", required: true }, target },
  subject: (context, values) => resolveTarget(context, values.target),
  async run(context, { to: { id: to, isBot } }, session) {
    const { member } = context;
    if (isBot) throw new Refusal("A bot cannot take over a session. Choose a person.");
    await checkOffer(context, session, to);
    const details = [sessionIdOf(session.key), session.startedBy, to, String(transfersOf(session))];
    return {
      text: `<@${to}>, <@${member.id}> offers you ${titleOf(session)}.\n${quiet(MEANING)}`,
      ping: to,
      components: [
        buttons(
          ["Accept", customId("transfer", "yes", ...details), ButtonStyle.Primary],
          ["Decline", customId("transfer", "no", ...details)],
        ),
      ],
    };
  },
});

const accept = defineComponent({
  does: "transfer.accept",
  needs: async (_context, _subject, [, , , recipient]) => [{ action: "transfer.accept", recipient }],
  async run(context, { message }, [, id, from, to, transfers = "0"]) {
    const { bot, member, askedAt } = context;
    if (askedAt - (message?.createdTimestamp ?? 0) > OFFER_STANDS)
      throw new Refusal("This offer has lapsed: it is over a day old. Ask for a new one.");
    // Of two offers that are accepted at once, the first counts.
    return bot.channelLocks.run(`transfer/${id}`, async () => {
      const session = await sessionById(context, id);
      if (session.startedBy !== from || transfersOf(session) !== Number(transfers))
        throw new Refusal("This offer has lapsed: the session has changed hands since.");
      await transferSession(bot, session, { id: member.id, name: member.name });
      return { content: `${titleOf(session)} has passed from <@${from}> to <@${to}>.` };
    });
  },
});

const decline = defineComponent({
  does: "transfer.decline",
  subject: (context, [, id]) => sessionById(context, id),
  needs: async (_, session, [, , , recipient]) => [{ ...need("transfer.decline", session), recipient }],
  run: async ({ member }, _, [, , , to], session) => ({
    content: `${titleOf(session)} was not handed over: <@${member.id}> ${member.id === to ? "declined" : "withdrew the offer"}.`,
  }),
});

export function frontFeature(): FrontFeature {
  return {
    subcommands: { session: [offer] },
    components: { transfer: { index: 0, acts: { yes: accept, no: decline } } },
  };
}
