import { defineAction } from "../../src/discord/interactions/command.ts";
import { quiet } from "../../src/discord/view/message.ts";
import { stateOf } from "../../src/domain/activity.ts";
import { reachableSessions } from "../../src/sessions/reach.ts";
import { paged, titleOf } from "../wording.ts";

const PAGE_ROWS = 20;

export const list = defineAction({
  name: "list",
  description: "Show the sessions of this channel, and your own",
  does: "session.view",
  isReadOnly: true,
  options: { limit: { type: "integer", description: "How many (default: all, 20 to a page)", range: [1, 100] } },
  async run(context, { limit = Infinity }) {
    const { sessions, bindings } = context.bot;
    const [found, activity] = await Promise.all([reachableSessions(context), sessions.activity()]);
    const keys = new Set(found.map(({ key }) => key));
    const lines = found.map((session, index) => {
      const thread = bindings.of(session.key)?.place;
      const level = session.lineage.filter((key) => keys.has(key)).length;
      // Discord trims plain spaces, and would renumber a Markdown list.
      const branch = level > 0 ? `${"\u2003".repeat(level - 1)}└ ` : "";
      const facts = [
        titleOf(session),
        session.acp?.harness,
        stateOf(session, activity.get(session.key), thread !== undefined),
      ];
      return `${branch}\`${index + 1}\` ${[...facts, thread?.guildId && `<#${thread.channelId}>`].filter(Boolean).join(" · ")}`;
    });
    if (lines.length === 0) return "No sessions here yet. Start one with `/subagents spawn`.";
    const below = lines.length > limit ? [quiet(`and ${lines.length - limit} more`)] : [];
    return paged(context, lines.slice(0, limit), PAGE_ROWS, { below });
  },
});
