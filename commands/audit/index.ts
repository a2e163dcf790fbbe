import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { Trail } from "../../src/operations/audit/trail.ts";
import { recordActs } from "./acts.ts";
import { show } from "./show.ts";

export const frontFeature = (bot: Bot): FrontFeature => ({ commands: [show], ...recordActs(new Trail(bot)) });
