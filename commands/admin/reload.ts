import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { codeBlock } from "../../src/discord/markdown/escape.ts";
import { type ReloadReport, reloadSettings } from "../../src/operations/admin/reload.ts";
import { askEveryWorker } from "./workers.ts";

const MOST_NAMED = 10;
const NO_LONGER_SERVED =
  "`channels.discord.guilds` now leaves this server out. To undo that, add it, and reload in a DM with Bobbin.";

function named(keys: string[]): string {
  const more = keys.length > MOST_NAMED ? ` and ${keys.length - MOST_NAMED} more` : "";
  return (
    keys
      .slice(0, MOST_NAMED)
      .map((key) => quote(key, 100))
      .join(", ") + more
  );
}

function describe(report: ReloadReport | undefined): string {
  if (!report) return "Away. It reads its settings when it starts.";
  if ("problems" in report) {
    const { problems } = report;
    const more = problems.length > MOST_NAMED ? `\n${problems.length - MOST_NAMED} more are in the log.` : "";
    return `Nothing was changed. Mend this, and reload again:\n${codeBlock(problems.slice(0, MOST_NAMED).join("\n"))}${more}`;
  }
  const { changed, needRestart, warnings } = report;
  return [
    changed.length > 0 ? `Reloaded. Changed: ${named(changed)}.` : "Reloaded. No key has changed.",
    ...(needRestart.length > 0 ? [`Only a restart changes ${named(needRestart)}.`] : []),
    ...warnings.slice(0, MOST_NAMED).map((warning) => quote(warning)),
  ].join("\n");
}

export const reload = defineAction({
  name: "reload",
  description: "Read the config and .env again. Running turns go on",
  does: "admin.reload",
  async run({ bot, place }) {
    const own = await reloadSettings(bot);
    if ("problems" in own) throw new Refusal(describe(own));
    const workers = bot.settings.env.DATABASE_URL ? await askEveryWorker(bot, (api) => api.reload({})) : [];
    return [
      describe(own),
      ...workers.map(([name, report]) => `Worker ${quote(name)}: ${describe(report)}`),
      ...(bot.access.serves(place) ? [] : [NO_LONGER_SERVED]),
    ].join("\n");
  },
});
