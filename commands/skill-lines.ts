import { count, quote } from "../src/base/text.ts";
import type { Bot } from "../src/discord/bot.ts";
import type { Session } from "../src/domain/session.ts";
import { SKILLS } from "../src/transport/contracts/skills.ts";
import { unlessAway } from "../src/transport/workers.ts";

const MOST_NAMES = 20;
const MOST_SKIPPED = 3;

/** For `/tools`: the session's skills, and why any was skipped. */
export async function skillLines(bot: Bot, session: Session): Promise<string[]> {
  const [worker = ""] = session.worker ? [session.worker] : await bot.liveWorkers();
  const found = await unlessAway(bot.sessions.workerOf({ worker }, SKILLS).list({ session }));
  if (!found) return [];
  const names = found.names.map((name) => quote(`/${name}`));
  const shown =
    names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES), `${names.length - MOST_NAMES} more`] : names;
  const unnamed = found.skipped.length - MOST_SKIPPED;
  return [
    ...(names.length > 0 ? [`Skills: ${shown.join(", ")}`] : []),
    ...found.skipped.slice(0, MOST_SKIPPED).map(({ path, reason }) => `- Skipped ${quote(path, 100)}: ${reason}`),
    ...(unnamed > 0 ? [`- Skipped ${count(unnamed, "more skill")}.`] : []),
  ];
}
