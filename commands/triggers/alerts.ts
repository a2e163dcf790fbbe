import { type APIGuildMember, Routes } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import { count } from "../../src/base/text.ts";
import type { Trigger } from "../../src/config/triggers.ts";
import type { Bot } from "../../src/discord/bot.ts";
import { unlessRefused } from "../../src/discord/failures.ts";
import type { BotMessageClaim } from "../../src/discord/inbound/claim.ts";
import { authorOf, type Incoming, lines, textWithEmbedsOf } from "../../src/discord/inbound/reading.ts";
import type { Person, Place } from "../../src/domain/place.ts";
import { headlineOf, holds } from "../../src/tasks/triggers/alert-text.ts";
import { TriggerLimits } from "../../src/tasks/triggers/limits.ts";
import type { MessageTasks } from "../projects/message-tasks.ts";
import { quoteReport } from "../projects/report.ts";

/** A forum post's first message has the post's id. */
const opensPost = ({ id, channel_id }: Incoming): boolean => id === channel_id;

function fits({ from, contains = "" }: Trigger, message: Incoming): boolean {
  const isSender = from === message.author.id || from === message.webhook_id;
  return isSender && holds(textWithEmbedsOf(message), contains);
}

/** Asked anew for each alert, as roles change and people leave. */
async function ownerIfAllowed(bot: Bot, { owner }: Trigger, place: Place): Promise<Person | undefined> {
  const fetching = (): Promise<unknown> => bot.client.rest.get(Routes.guildMember(place.guildId ?? "", owner));
  const member = (await unlessRefused(bot, fetching)) as APIGuildMember | undefined;
  if (!member || !bot.access.mayPrompt({ id: owner, roles: member.roles }, place)) return undefined;
  return authorOf({ author: member.user, member });
}

/** Starts a confined task on each message that a trigger names. The first trigger that fits counts. */
export function alerts(bot: Bot, tasks: MessageTasks): BotMessageClaim {
  const limits = new TriggerLimits(bot);

  async function start(trigger: Trigger, message: Incoming, author: Person, place: Place): Promise<void> {
    const { id } = message;
    const { background, files } = await quoteReport(bot, message, message.id);
    // A thread of alerts is left to them, so the task gets one beside it.
    const threadId = opensPost(message) || !place.parentId ? id : undefined;
    const label = headlineOf(lines(...message.embeds.map(({ title }) => title), textWithEmbedsOf(message)));
    try {
      await tasks.start({
        id,
        place,
        author,
        text: trigger.task,
        label,
        background,
        files,
        threadId,
        isConfined: true,
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(`That alert started no task for <@${author.id}>. ${error.message}`);
    }
  }

  return {
    wants: (message) =>
      bot.settings.config.triggers.some(
        (trigger) => (trigger.channel === message.channel_id || opensPost(message)) && fits(trigger, message),
      ),

    async take(message, place) {
      const channelId = opensPost(message) ? place.parentId : place.channelId;
      const trigger = bot.settings.config.triggers.find((each) => each.channel === channelId && fits(each, message));
      if (!trigger) return;
      const about = { messageId: message.id, place };
      const owner = await ownerIfAllowed(bot, trigger, place);
      if (!owner) {
        const text = `Alerts start no task: their owner <@${trigger.owner}> may not use Bobbin here. Let them in, or change the trigger's \`owner\`.`;
        return limits.tell(trigger, { ...about, reason: "owner", text });
      }
      if (await limits.admit(trigger, message.id)) return start(trigger, message, owner, place);
      const text = `This trigger is at its limit of ${count(trigger.perHour, "task")} an hour (\`perHour\`), so alerts are skipped for now. Use **Start a task** on one that matters.`;
      return limits.tell(trigger, { ...about, reason: "limit", text });
    },
  };
}
