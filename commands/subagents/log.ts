import { tail } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { linesOf } from "../../src/domain/history.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

const REPLY_CHARS = 1600;
const SHORTEST_LINE = 60;
/** Three bytes a character at worst, under Discord's 10 MB. */
const FILE_CHARS = 3_000_000;

export const log = defineAction({
  name: "log",
  description: "Show a session's latest messages, with the whole transcript as a file",
  does: "session.view",
  isReadOnly: true,
  options: { target, limit: { type: "integer", description: "How many messages (default 10)", range: [1, 1000] } },
  async run(context, { target: typed, limit = 10 }) {
    const { sessions, settings } = context.bot;
    const session = await resolveTarget(context, typed);
    const lines = linesOf((await sessions.records.wholeTranscriptOf(session, 0)).from(0)).map((line) =>
      settings.secrets.hideIn(line),
    );
    if (lines.length === 0) return `${titleOf(session)} has said nothing yet.`;

    const shown = lines.slice(-Math.min(limit, Math.floor(REPLY_CHARS / SHORTEST_LINE)));
    const width = Math.floor(REPLY_CHARS / shown.length) - "**assistant** ".length;
    const text = [titleOf(session), ...shown.map((line) => `**${line.role}** ${plain(line.text, width)}`)].join("\n");
    const whole = lines
      .map((line) => `## ${line.role}\n\n${[line.text, line.details].filter(Boolean).join("\n\n")}\n`)
      .join("\n");
    const kept =
      whole.length > FILE_CHARS
        ? `(The start is left out, to fit Discord's file limit.)\n\n${tail(whole, FILE_CHARS)}`
        : whole;
    return { text, files: [{ name: "transcript.md", data: Buffer.from(kept) }] };
  },
});
