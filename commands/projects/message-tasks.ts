import { SECOND } from "../../src/base/clock.ts";
import { Unreachable } from "../../src/base/errors.ts";
import { backoff, deferred, sleep } from "../../src/base/waiting.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { ClaimedMessage } from "../../src/discord/inbound/claim.ts";
import { mailIdOfMessage } from "../../src/domain/mail.ts";
import { type SpawnExtras, spawnSession } from "../../src/sessions/spawn.ts";
import { startedText } from "../wording.ts";

/** `author` asks and pays, and `text` is the task. */
type MessageTask = ClaimedMessage &
  Pick<SpawnExtras, "isConfined" | "threadId" | "discussion" | "ownWords" | "mention"> & { label?: string };

/** Starts tasks on messages, in the channel's project if it has one. Their ids follow from the message's. */
export class MessageTasks {
  readonly #bot: Bot;
  readonly #online = deferred<void>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  /** For the feature's `start`. History is read earlier, when no worker can ask for a thread yet. */
  open(): void {
    this.#online.resolve();
  }

  /** Waits for as long as Discord or the worker is away, and tells the channel so once. */
  async start(task: MessageTask): Promise<void> {
    const { poster, clock, stopping } = this.#bot;
    await this.#online.promise;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#spawn(task);
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        const text = `That task has not started yet, and Bobbin keeps trying. ${error.message}`;
        if (attempt === 1) await poster.post(`task-late/${task.id}`, task.place, { kind: "notice", text });
        await sleep(clock, backoff(attempt, SECOND, 30 * SECOND), stopping);
      }
    }
  }

  async #spawn({ id, place, author, text, label, files, ...extras }: MessageTask): Promise<void> {
    const bot = this.#bot;
    // It was started before a restart, or by hand.
    if (bot.bindings.at(id)) return;
    const asker = { bot, place, member: author, cause: mailIdOfMessage(id) };
    const parameters = { task: text, label, thread: true, context: "isolated" as const };
    const spawned = await spawnSession(asker, parameters, async () => files, extras);
    if (spawned.threadOpensAt) {
      await bot.poster.post(`task-waits/${id}`, place, { kind: "notice", text: await startedText(bot, spawned) });
    }
  }
}
