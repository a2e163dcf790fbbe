import { SECOND } from "../../src/base/clock.ts";
import { Unreachable } from "../../src/base/errors.ts";
import { backoff, sleep } from "../../src/base/waiting.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { ClaimedMessage, MessageClaim } from "../../src/discord/inbound/claim.ts";
import type { Projects } from "../../src/projects/projects.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { spawnedText } from "../wording.ts";

/** Starts a task for a message in a project's channel. Its ids follow from the message, so that happens once. */
export function taskMessages(bot: Bot, projects: Projects, online: Promise<void>): MessageClaim {
  async function start({ id, place, author, text, background, files }: ClaimedMessage): Promise<void> {
    // A forum post or a thread is the task's own. In a channel, the thread takes the message's id.
    const threadId = place.parentId ? place.channelId : id;
    if (!place.parentId && bot.bindings.at(threadId)) return;
    const asker = { bot, place, member: author, cause: `message/${id}` };
    const parameters = { task: text || "Look at this.", thread: true, context: "isolated" as const };
    const spawned = await spawnSession(asker, parameters, async () => files, { threadId, background });
    if (spawned.threadOpensAt) {
      await bot.poster.post(`task-waits/${id}`, place, { kind: "notice", text: await spawnedText(bot, spawned) });
    }
  }

  return {
    // A forum post's first message has the post's id.
    listensTo: ({ id, channel_id }) =>
      projects.all.some(
        ({ start, channels }) => start === "message" && (id === channel_id || channels.includes(channel_id)),
      ),

    wants({ id }, place, isAddressed) {
      const project = projects.at(place);
      const isOpening = !place.parentId || id === place.channelId;
      return project !== undefined && (isAddressed || (project.start === "message" && isOpening));
    },

    async take(message) {
      // History is read before a worker can ask for a thread.
      await online;
      for (let attempt = 0; ; attempt++) {
        try {
          return await start(message);
        } catch (error) {
          if (!(error instanceof Unreachable)) throw error;
          const text = `That task has not started yet, and Bobbin keeps trying. ${error.message}`;
          if (attempt === 1) await bot.poster.post(`task-late/${message.id}`, message.place, { kind: "notice", text });
          await sleep(bot.clock, backoff(attempt, SECOND, 30 * SECOND), bot.stopping);
        }
      }
    },
  };
}
