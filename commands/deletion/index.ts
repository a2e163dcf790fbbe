import { ButtonStyle } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import { inBackground } from "../../src/base/log.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { buttons, customId, quiet } from "../../src/discord/view/message.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { checkDeletion, deleteSession, unbindSession } from "../../src/sessions/delete.ts";
import { resolveTarget, sessionHere } from "../../src/sessions/reach.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

const WHAT_STAYS = "Its spend, the audit trail and its sub-agents stay, as do the messages in Discord.";

const ask = defineAction({
  name: "delete",
  description: "Delete a session's transcript and files for good",
  usedIn: "thread",
  usedBy: "thread-manager",
  checksAccess: true,
  options: { target },
  async run(context, values) {
    const { bot, member, place } = context;
    if (!member.managesServer) bot.access.requirePrompt(member, place);
    const session = values.target ? await resolveTarget(context, values.target) : await sessionHere(context);
    if (!session.worker)
      throw new Refusal("Nothing is stored for this place. Give a `target`; `/search` shows their ids.");
    await checkDeletion(context, session);
    const id = sessionIdOf(session.key);
    const what = session.depth > 0 ? titleOf(session) : `the conversation of this ${place.guildId ? "channel" : "DM"}`;
    return {
      text: `Delete ${what}? That stops its work, and removes its transcript and files for good.\n${quiet(WHAT_STAYS)}`,
      components: [buttons(["Delete", customId("delete", id), ButtonStyle.Danger], ["Keep it", customId("delete")])],
    };
  },
});

const confirm: Component = {
  checksAccess: true,
  async run(context, _, [id]) {
    if (!id) return { content: "Nothing was deleted." };
    const { store, poster, bindings, access } = context.bot;
    if (!context.member.managesServer) access.requirePrompt(context.member, context.place);
    const session = await store.sessions.findById(id);
    if (!session) return { content: "It is already deleted." };
    const thread = bindings.of(session.key)?.place;
    await deleteSession(context, session);
    const text = `<@${context.member.id}> deleted this session. Messages here no longer reach it.`;
    if (thread) await poster.post(`deleted/${context.cause}`, thread, { kind: "notice", text });
    return { content: "Deleted." };
  },
};

export function frontFeature(bot: Bot): FrontFeature {
  // A `/focus` may have come while the worker was deleting it.
  bot.bus.subscribe("lifecycle", ({ type, sessionKey }) => {
    if (type === "deleted") inBackground(bot.log, "unbinding a deleted session", unbindSession(bot, sessionKey));
  });
  return { subcommands: { session: [ask] }, components: { delete: confirm } };
}
