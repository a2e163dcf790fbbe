import { type RESTGetAPIApplicationCommandsResult, Routes } from "discord.js";
import { SECOND } from "../../src/base/clock.ts";
import { Refusal } from "../../src/base/errors.ts";
import { notAllowed } from "../../src/discord/access.ts";
import type { Bot } from "../../src/discord/bot.ts";
import { forAtMost, unlessRefused } from "../../src/discord/failures.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { titleOf } from "../wording.ts";
import { type Here, hereOf, offeredLines } from "./offered.ts";

const MESSAGE_CHARS = 2000;

export function frontFeature(bot: Bot): FrontFeature {
  /** A command is tappable only with the id that Discord gave it. */
  async function commandIds(): Promise<Map<string, string>> {
    const listing = (): Promise<unknown> => bot.client.rest.get(Routes.applicationCommands(bot.application.id));
    const listed = (await unlessRefused(bot, listing, forAtMost(10 * SECOND))) ?? [];
    return new Map((listed as RESTGetAPIApplicationCommandsResult).map(({ name, id }) => [name, id]));
  }

  const help = defineAction({
    name: "help",
    description: "Show what you can do here",
    does: "help.view",
    isReadOnly: true,
    async run(context) {
      const here = await hereOf(context);
      const commands = bot.commands.filter(({ name }) => name !== "help");
      const lines = offeredLines(commands, here, await commandIds());
      if (!here.mayPrompt && lines.length === 0) throw new Refusal(notAllowed(context.member.id));
      const text = [openingOf(context, here), ...lines].join("\n");
      const hint = "\n-# Tap one to see what it does.";
      return text.length + hint.length > MESSAGE_CHARS ? text : text + hint;
    },
  });
  return { commands: [help] };
}

function openingOf({ bot, place, member }: Context, { mayPrompt, session }: Here): string {
  if (!mayPrompt) return notAllowed(member.id);
  if (session) return `What you write here goes to ${titleOf(session)}.`;
  const ask = place.guildId ? `Mention <@${bot.application.botId}>` : "Write here";
  return `${ask} to ask for something, or spawn an agent in a thread of its own.`;
}
