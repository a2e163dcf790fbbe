import { type APIMessage, Routes } from "discord.js";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import type { Binding } from "../../domain/binding.ts";
import type { Mail } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import { notAllowed } from "../access.ts";
import type { Bot } from "../bot.ts";
import { placeOf, timeOf } from "../connection.ts";
import { unlessRefused } from "../failures.ts";
import { TOO_FAST } from "../rate-limit.ts";
import type { BotMessageClaim, MessageClaim } from "./claim.ts";
import { readDiscussion } from "./discussion.ts";
import { receiveFiles } from "./files.ts";
import {
  addresses,
  authorOf,
  type Incoming,
  isAside,
  isFromOtherBot,
  isFromPerson,
  lines,
  mailIdOf,
  mentionsByName,
  ownIdsIn,
  repliedToIn,
  taskWordsOf,
  textOfMessage,
  uploadsFor,
} from "./reading.ts";
import { Revisions } from "./revisions.ts";
import { threadOpeningOf } from "./thread-opening.ts";
import { offerWayBack, unboundTaskAt } from "./unbound-tasks.ts";

/** Takes a person's message to its session, or tells them why not. The same message twice has the effect of once. */
export class Router {
  readonly #bot: Bot;
  readonly #revisions: Revisions;

  constructor(bot: Bot) {
    this.#bot = bot;
    this.#revisions = new Revisions(bot);
  }

  /** Whether the message is for Bobbin. Most are not, so this makes no request. */
  concerns(message: Incoming): boolean {
    const { bindings, access } = this.#bot;
    if (!access.serves({ guildId: message.guild_id })) return false;
    if (!isFromPerson(message)) return this.#botClaimOn(message) !== undefined;
    return (
      bindings.at(message.channel_id) !== undefined || this.#isHeardUnbound(message) || this.#mayBeInThread(message)
    );
  }

  async route(message: Incoming, source: "live" | "history"): Promise<void> {
    const { store } = this.#bot;
    if (!this.concerns(message)) return;
    const id = mailIdOf(message);
    if ((await store.mail.isHandled(id)) || (await store.mail.isWaiting(id))) return;
    const botClaim = this.#botClaimOn(message);
    await (botClaim ? this.#routeFromBot(message, botClaim) : this.#routeFromPerson(message, source));
  }

  /** Sends on what was written in a task's thread while it was unbound, as it reads now. */
  deliverHeld(place: Place): Promise<void> {
    const { store, bindings, channelLocks, client } = this.#bot;
    const { channelId, guildId } = place;
    return channelLocks.run(channelId, async () => {
      const binding = bindings.at(channelId);
      for (const id of binding ? await store.bindings.heldMessages(channelId) : []) {
        const reading = (): Promise<unknown> => client.rest.get(Routes.channelMessage(channelId, id));
        const found = (await unlessRefused(this.#bot, reading)) as APIMessage | undefined;
        if (!found) continue;
        const message = { ...found, guild_id: guildId };
        await this.#showingFailure(message, place, async () => {
          if (await this.#admit(message, "history", place, binding)) await this.#send(message, place, binding);
        });
      }
    });
  }

  /** A request that an unanswered card holds back is made again, in its new words. */
  routeEdit(message: Incoming): Promise<void> {
    const wasHeld = this.#bot.sessions.held.drop(mailIdOf(message));
    return wasHeld ? this.#routeFromPerson(message, "history") : this.#revisions.edit(message);
  }

  async routeDeletions(messageIds: string[]): Promise<void> {
    for (const id of messageIds) {
      this.#bot.sessions.held.drop(mailIdOf({ id }));
      await this.#revisions.delete(id);
    }
  }

  async #routeFromPerson(message: Incoming, source: "live" | "history"): Promise<void> {
    const binding = await this.#bot.bindings.route(message.channel_id, timeOf(message.id));
    if (!binding && (await this.#answerInUnboundTask(message))) return;
    const place = binding?.place ?? (this.#isHeardUnbound(message) ? await this.#placeOf(message) : undefined);
    if (!place) return;
    const isAddressed = this.#isAddressed(message);
    const claim = binding ? undefined : this.#bot.messageClaims.find((each) => each.wants(message, place, isAddressed));
    if (!binding && !claim && !isAddressed) return;
    await this.#showingFailure(message, place, async () => {
      if (!(await this.#admit(message, source, place, binding))) return;
      await (claim ? this.#handOver(message, place, claim) : this.#send(message, place, binding));
    });
  }

  /** Returns whether it has dealt with the message. A mention by name asks for something new, as it does anywhere. */
  async #answerInUnboundTask(message: Incoming): Promise<boolean> {
    const ownIds = ownIdsIn(this.#bot, message);
    if (!this.#mayBeInThread(message) || mentionsByName(message, ownIds) || isAside(message, ownIds)) return false;
    const unbound = await unboundTaskAt(this.#bot, message.channel_id);
    if (!unbound || !(await this.#mayPrompt(message, unbound.place))) return false;
    await offerWayBack(this.#bot, unbound, message.id);
    return true;
  }

  async #routeFromBot(message: Incoming, claim: BotMessageClaim): Promise<void> {
    const place = await this.#placeOf(message);
    if (!place) return;
    await this.#showingFailure(message, place, async () => {
      await claim.take(message, place);
      await this.#bot.store.mail.markHandled(mailIdOf(message));
    });
  }

  async #showingFailure(message: Incoming, place: Place, take: () => Promise<void>): Promise<void> {
    const { poster, store, log } = this.#bot;
    try {
      await take();
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      if (!(error instanceof Refusal)) log.error({ err: error }, "A message could not be taken.");
      const text =
        error instanceof Refusal
          ? error.message
          : "Bobbin could not take that message; its log says why. Send it again.";
      await poster.post(`refused/${message.id}`, place, { kind: "notice", text });
      await store.mail.markHandled(mailIdOf(message));
    }
  }

  /** Returns whether the message goes on. One that does not has been dealt with. */
  async #admit(
    message: Incoming,
    source: "live" | "history",
    place: Place,
    binding: Binding | undefined,
  ): Promise<boolean> {
    const { bindings, store, rateLimit, storeAlarm } = this.#bot;
    const { id } = message.author;
    const at = timeOf(message.id);
    const allowed = await this.#mayPrompt(message, place);
    if (binding && isAside(message, ownIdsIn(this.#bot, message))) {
      if (allowed) await bindings.touch(place.channelId, at);
      return false;
    }
    const excess = source === "live" ? rateLimit.excess(id, at) : 0;
    if (allowed && excess === 0) {
      storeAlarm.noteUse(place.channelId);
      return true;
    }
    if (allowed && excess === 1) throw new Refusal(TOO_FAST);
    if (!allowed && (binding || this.#isAddressed(message))) await this.#turnAway(message, place);
    else await store.mail.markHandled(mailIdOf(message));
    return false;
  }

  async #mayPrompt({ author: { id }, member }: Incoming, place: Place): Promise<boolean> {
    const { access } = this.#bot;
    return member?.roles ? access.mayPrompt({ id, roles: member.roles }, place) : access.mayPromptNow(id, place);
  }

  async #filesOf(message: Incoming, place: Place): ReturnType<typeof receiveFiles> {
    const own = message.attachments.map(({ id }) => id);
    const uploads = uploadsFor(message).map((upload) => ({ ...upload, isOwn: own.includes(upload.id) }));
    const received = await receiveFiles(this.#bot, uploads);
    const text = received.skipped.join("\n");
    if (text) await this.#bot.poster.post(`skipped/${message.id}`, place, { kind: "notice", text });
    return received;
  }

  async #handOver(message: Incoming, place: Place, claim: MessageClaim): Promise<void> {
    const { files, skipped } = await this.#filesOf(message, place);
    const ownIds = ownIdsIn(this.#bot, message);
    const { text: about, quoted } = (place.parentId && (await threadOpeningOf(this.#bot, message))) || {};
    const isOpeningLeftOut = quoted !== undefined && !(isFromPerson(quoted) && (await this.#mayPrompt(quoted, place)));
    const opening = isOpeningLeftOut ? undefined : about;
    const background = lines(opening, repliedToIn(message), ...skipped.map((line) => `[${line}]`));
    const mention = { message, place, ownIds, isOpeningLeftOut };
    await claim.take(
      { id: message.id, place, author: authorOf(message), text: taskWordsOf(message, ownIds), background, files },
      {
        ownWords: message.content,
        readDiscussion: async () => (this.#isAddressed(message) ? readDiscussion(this.#bot, mention) : { files: [] }),
      },
    );
    await this.#bot.store.mail.markHandled(mailIdOf(message));
  }

  async #send(message: Incoming, place: Place, binding: Binding | undefined): Promise<void> {
    const { bindings, sessions, absences } = this.#bot;
    const author = authorOf(message);
    const at = timeOf(message.id);
    const ownIds = ownIdsIn(this.#bot, message);
    const session = binding
      ? { key: binding.sessionKey, worker: binding.worker }
      : await sessions.assignWorker(await this.#bot.channelSessionAt(place, author.id));
    const { files, skipped } = await this.#filesOf(message, place);
    const text = textOfMessage(message, ownIds) || (files.length + skipped.length > 0 ? "" : "(no text)");
    if (text || files.length > 0) {
      const whole = [text, ...skipped.map((line) => `[${line}]`)].filter(Boolean).join("\n");
      const opening = !binding && place.parentId ? await threadOpeningOf(this.#bot, message) : undefined;
      const mail: Mail = {
        kind: "message",
        payer: author.id,
        messageId: message.id,
        id: mailIdOf(message),
        sessionKey: session.key,
        text: whole,
        at,
        author,
        place,
        files,
        threadOpening: opening?.text,
      };
      await sessions.send(session, mail);
      this.#revisions.noteSent(mail, session.worker);
      await absences.noteMail(session.worker, place);
    } else if (binding) await bindings.touch(place.channelId, at);
  }

  /** The message is marked, so that it stays refused if its author is let in and history is read again. */
  async #turnAway(message: Incoming, place: Place): Promise<void> {
    const { store, poster } = this.#bot;
    const { id } = message.author;

    await store.mail.markHandled(mailIdOf(message));
    if (await store.strangers.wasTold(id)) return;
    await poster.post(`stranger/${id}`, place, { kind: "notice", text: `<@${id}> ${notAllowed(id)}` });
    await store.strangers.markTold(id);
  }

  #botClaimOn(message: Incoming): BotMessageClaim | undefined {
    const { application, botMessageClaims } = this.#bot;
    return isFromOtherBot(message, application) ? botMessageClaims.find((claim) => claim.wants(message)) : undefined;
  }

  #isHeardUnbound(message: Incoming): boolean {
    return this.#isAddressed(message) || this.#bot.messageClaims.some((claim) => claim.listensTo(message));
  }

  /** Of the channels in a server, only an archived thread is missing from the cache. */
  #mayBeInThread({ guild_id, channel_id }: Incoming): boolean {
    return guild_id !== undefined && (this.#bot.client.channels.cache.get(channel_id)?.isThread() ?? true);
  }

  #isAddressed(message: Incoming): boolean {
    return !message.guild_id || addresses(message, ownIdsIn(this.#bot, message));
  }

  async #placeOf({ channel_id, guild_id }: Incoming): Promise<Place | undefined> {
    if (!guild_id) return { channelId: channel_id };
    const channel = await unlessRefused(this.#bot, () => this.#bot.client.channels.fetch(channel_id));
    return channel ? placeOf(channel) : undefined;
  }
}
