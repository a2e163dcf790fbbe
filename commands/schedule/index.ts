import { inBackground } from "../../src/base/log.ts";
import { count } from "../../src/base/text.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { add } from "./add.ts";
import { list } from "./list.ts";
import { pause } from "./pause.ts";
import { remove } from "./remove.ts";
import { resume } from "./resume.ts";

export function frontFeature(bot: Bot): FrontFeature {
  const scheduler = new Scheduler(bot);
  bot.closeSteps.push(async (session, cause) => {
    const paused = await scheduler.pauseAllOf(session.key, cause);
    return paused > 0 ? `paused ${count(paused, "schedule")}` : undefined;
  });
  bot.transferSteps.push(({ key }, from, to) => scheduler.transferAllOf(key, from, to));
  bot.bus.subscribe("lifecycle", ({ type, sessionKey }) => {
    if (type === "deleted") inBackground(bot.log, "removing a session's schedules", scheduler.removeAllOf(sessionKey));
  });
  const actions = [add, list, pause, resume, remove].map((action) => action(scheduler));
  return {
    commands: [{ name: "schedule", description: "Run tasks on a schedule", usedIn: "channel", actions }],
    load: () => scheduler.load(),
    start: () => scheduler.start(),
    stop: () => scheduler.stop(),
  };
}
