import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { code } from "../../src/discord/markdown/escape.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { AuditEntry } from "../../src/domain/audit.ts";
import { startOfPeriod } from "../../src/operations/audit/since.ts";
import { describeEntry, type Style } from "../../src/operations/audit/wording.ts";
import { audiencesFor } from "../../src/sessions/reach.ts";
import { suggestDurations } from "../options.ts";
import { paged } from "../wording.ts";

const MOST_ENTRIES = 200;
const PAGE_ROWS = 8;
const TEXT_CHARS = 100;
const MOST_PARTS = 7;
const MENTION_OR_TIME = /(<(?:@[!&]?|#)\d+>|<t:\d+:\w>)/;
/** A person or a role in an option is stored as `name (id)`. */
const ID_AFTER_NAME = / \(\d{17,20}\)/g;

/** Discord shows a mention as a name only outside a code span. */
function withNames(text: string): string {
  const parts = text.replace(ID_AFTER_NAME, "").split(MENTION_OR_TIME).slice(0, MOST_PARTS);
  return parts
    .flatMap((part, index) => {
      if (index % 2 === 1) return part;
      return /^[\s.,:]*$/.test(part) ? [] : code(part, TEXT_CHARS);
    })
    .join(" ");
}

const DISCORD: Style = { person: (id) => `<@${id}>`, text: (text) => code(text, TEXT_CHARS), textWithIds: withNames };

/** What somebody typed and was told in private may name a session that others here cannot reach. */
function asSeenBy(userId: string, entry: AuditEntry): AuditEntry {
  const isConcealed = "isPrivate" in entry && entry.isPrivate && entry.userId !== userId;
  return isConcealed ? { ...entry, options: undefined, reply: undefined } : entry;
}

function rowOf({ member, place }: Context, entry: AuditEntry): string {
  const { line, facts } = describeEntry(asSeenBy(member.id, entry), DISCORD);
  const { channelId, guildId } = entry.place;
  return `${line}\n${quiet(timestamp(entry.at), ...facts, guildId && channelId !== place.channelId && `<#${channelId}>`)}`;
}

export const show = defineAction({
  name: "audit",
  description: "Show who did what here, and which commands ran",
  does: "audit.view",
  isReadOnly: true,
  options: { since: { type: "string", description: "How far back, such as 24h", suggest: suggestDurations() } },
  async run(context, { since }) {
    const { bot } = context;
    const start = startOfPeriod(since, bot.clock.now());
    const entries = await bot.store.audit.latestFor(audiencesFor(context), start, MOST_ENTRIES);
    if (entries.length === 0) return `Nothing is on record here${since ? " for that time" : ""}.`;
    const below =
      entries.length < MOST_ENTRIES ? [] : [quiet(`The latest ${MOST_ENTRIES}. \`bobbin audit\` prints all.`)];
    return paged(
      context,
      entries.map((entry) => rowOf(context, entry)),
      PAGE_ROWS,
      { below },
    );
  },
});
