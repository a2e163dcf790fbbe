import { inBackground } from "../../src/base/log.ts";
import { quote } from "../../src/base/text.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import { homeOf } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { Indexer } from "../../src/features/search/indexer.ts";
import { type Hit, searchSessions } from "../../src/features/search/search.ts";
import { paged, titleOf } from "../wording.ts";

const HITS_ON_A_PAGE = 5;
const EXCERPT_CHARS = 140;

async function describeHit({ store, bindings }: Bot, { session, excerpt }: Hit): Promise<string> {
  const thread = bindings.of(session.key)?.place.channelId ?? (await store.bindings.lastThreadOf(session.key));
  const link = `<#${thread ?? homeOf(session).channelId}>`;
  const target = session.depth > 0 && quote(sessionIdOf(session.key).slice(0, 8));
  const facts = quiet(link, timestamp(session.lastTurnAt ?? session.createdAt), target);
  return [titleOf(session), excerpt.trim() && `> ${plain(excerpt, EXCERPT_CHARS)}`, facts].filter(Boolean).join("\n");
}

export function frontFeature(bot: Bot): FrontFeature {
  const indexer = new Indexer(bot);
  bot.bus.subscribe("lifecycle", ({ type, sessionKey }) => {
    if (type === "deleted") inBackground(bot.log, "dropping a deleted session's passages", indexer.forget(sessionKey));
  });
  const search = defineAction({
    name: "search",
    description: "Find sessions by what was said in them",
    does: "session.search",
    isReadOnly: true,
    options: { query: { type: "string", description: "Words that were all said", required: true } },
    async run(context, { query }) {
      const { hits, hasMore, isIndexing } = await searchSessions(context, indexer, query);
      const rows = await Promise.all(hits.map((hit) => describeHit(bot, hit)));
      const none = `No session within your reach here has ${quote(query, 80)}. Try fewer words, each written in full.`;
      const below = [
        ...(hasMore ? [quiet("More sessions match. Add a word to narrow them down.")] : []),
        ...(isIndexing ? [quiet("Some sessions are still being indexed. Search again in a minute.")] : []),
      ];
      return paged(context, rows.length > 0 ? rows : [none], HITS_ON_A_PAGE, { below });
    },
  });
  return { commands: [search] };
}
