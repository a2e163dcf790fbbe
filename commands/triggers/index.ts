import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { MessageTasks } from "../projects/message-tasks.ts";
import { alerts } from "./alerts.ts";

export function frontFeature(bot: Bot): FrontFeature {
  const tasks = new MessageTasks(bot);
  bot.botMessageClaims.push(alerts(bot, tasks));
  return { start: () => tasks.open() };
}
