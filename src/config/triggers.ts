import { z } from "zod";
import { discordId, integer, text } from "./values.ts";

const trigger = z.strictObject({
  channel: discordId.describe("The channel, forum or thread that the messages arrive in."),
  from: discordId.describe("The webhook's or the bot's id."),
  contains: text.optional().describe("Text that the message or an embed holds, in any letter case. Unset: any."),
  task: text.describe("What the agent is to do about it."),
  owner: discordId.describe("Who pays and is pinged. They must be allowed to use Bobbin."),
  perHour: integer(1, 1000).default(5).describe("The most tasks that it starts in any hour."),
});

export const triggers = z.array(trigger).default([]).describe("Messages of bots and webhooks that start a task.");

export type Trigger = z.output<typeof trigger>;
