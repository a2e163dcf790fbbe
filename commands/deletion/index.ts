import { ButtonStyle } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import { inBackground } from "../../src/base/log.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { defineComponent } from "../../src/discord/interactions/component.ts";
import { buttons, customId, quiet } from "../../src/discord/view/message.ts";
import { need } from "../../src/domain/rights.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { checkDeletion, deleteSession, unbindSession } from "../../src/sessions/delete.ts";
import { resolveTarget, sessionHere } from "../../src/sessions/reach.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

const WHAT_STAYS = "Its spend, the audit trail and its sub-agents stay, as do the messages in Discord.";

const ask = defineAction({
  name: "delete",
  description: "Delete a session's transcript and files for good",
  does: "session.delete",
  usedIn: "thread",
  options: { target },
  subject: (context, values) => (values.target ? resolveTarget(context, values.target) : sessionHere(context)),
  async run(context, _, session) {
    const { place } = context;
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

const confirm = defineComponent({
  does: "session.delete",
  subject: async ({ bot }, [id]) => (id ? bot.store.sessions.findById(id) : undefined),
  needs: async (_, session) => (session ? [need("session.delete", session)] : []),
  async run(context, _, [id], session) {
    if (!id) return { content: "Nothing was deleted." };
    const { poster, bindings } = context.bot;
    if (!session) return { content: "It is already deleted." };
    const thread = bindings.of(session.key)?.place;
    await deleteSession(context, session);
    const text = `<@${context.member.id}> deleted this session. Messages here no longer reach it.`;
    if (thread) await poster.post(`deleted/${context.cause}`, thread, { kind: "notice", text });
    return { content: "Deleted." };
  },
});

export function frontFeature(bot: Bot): FrontFeature {
  // A `/focus` may have come while the worker was deleting it.
  bot.bus.subscribe("lifecycle", ({ type, sessionKey }) => {
    if (type === "deleted") inBackground(bot.log, "unbinding a deleted session", unbindSession(bot, sessionKey));
  });
  return { subcommands: { session: [ask] }, components: { delete: confirm } };
}
