import { Refusal } from "../base/errors.ts";
import type { Session } from "../domain/session.ts";
import type { Asker } from "./parts.ts";

/** Whoever may unfocus it. With no thread, its starter stands for whoever bound it, unless it is a channel's own. */
export function requireSessionManager({ bot, member }: Asker, session: Session): void {
  const binding = bot.bindings.of(session.key);
  const starter = session.depth > 0 || !session.origin.guildId ? session.startedBy : undefined;
  if (binding) bot.access.requireThreadManager(member, binding);
  else if (starter !== member.id && !bot.access.isOwner(member.id) && !member.managesServer) {
    const first = starter ? `<@${starter}>, whose session it is, ` : "";
    throw new Refusal(`Only ${first}the bot's owner or a member with Manage Server may do that.`);
  }
}
