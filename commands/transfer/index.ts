import { ButtonStyle } from "discord.js";
import { DAY } from "../../src/base/clock.ts";
import { Refusal } from "../../src/base/errors.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { buttons, customId, quiet } from "../../src/discord/view/message.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { requireSessionManager } from "../../src/sessions/ownership.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { checkOffer, holderOf, transferSession } from "../../src/transfer/transfer.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

const OFFER_STANDS = DAY;
const MEANING = "Its pings and what its work costs from then on would be yours. The offer stands for a day.";

const offer = defineAction({
  name: "transfer",
  description: "Hand a session, its pings and its cost to somebody else",
  usedIn: "thread",
  usedBy: "thread-manager",
  isPublic: true,
  checksAccess: true,
  options: { to: { type: "user", description: "Who takes it over", required: true }, target },
  async run(context, { to: { id: to, isBot }, target: typed }) {
    const { bot, member, place } = context;
    if (!member.managesServer) bot.access.requirePrompt(member, place);
    const session = await resolveTarget(context, typed);
    if (isBot) throw new Refusal("A bot cannot take over a session. Choose a person.");
    await checkOffer(context, session, to);
    const details = [sessionIdOf(session.key), holderOf(bot, session), to];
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

const answer: Component = {
  checksAccess: true,
  async run(context, { message }, [choice, id = "", from, to]) {
    const { bot, member, place, askedAt } = context;
    if (!member.managesServer || member.id === to) bot.access.requirePrompt(member, place);
    const session = await bot.store.sessions.findById(id);
    if (!session) throw new Refusal("This offer has lapsed: its session no longer exists.");
    if (choice === "no") {
      if (member.id !== to) requireSessionManager(context, session);
      return {
        content: `${titleOf(session)} was not handed over: <@${member.id}> ${member.id === to ? "declined" : "withdrew the offer"}.`,
      };
    }
    if (member.id !== to) throw new Refusal(`Only <@${to}> can accept this.`);
    if (askedAt - (message?.createdTimestamp ?? 0) > OFFER_STANDS)
      throw new Refusal("This offer has lapsed: it is over a day old. Ask for a new one.");
    if (holderOf(bot, session) !== from)
      throw new Refusal("This offer has lapsed: the session has changed hands since.");
    await transferSession(bot, session, { id: member.id, name: member.name });
    return { content: `${titleOf(session)} has passed from <@${from}> to <@${to}>.` };
  },
};

export function frontFeature(): FrontFeature {
  return { subcommands: { session: [offer] }, components: { transfer: answer } };
}
