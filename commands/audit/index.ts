import { Trail } from "../../src/audit/trail.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { recordActs } from "./acts.ts";
import { show } from "./show.ts";

export const frontFeature = (bot: Bot): FrontFeature => ({ commands: [show], ...recordActs(new Trail(bot)) });
