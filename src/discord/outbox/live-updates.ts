import { DiscordAPIError, RESTJSONErrorCodes, Routes } from "discord.js";
import { SECOND } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { sleep } from "../../base/waiting.ts";
import { draftWithoutCommitBlock } from "../../domain/commit-block.ts";
import type { TurnView } from "../../domain/post.ts";
import type { Signals } from "../../transport/backend.ts";
import type { Connection } from "../connection.ts";
import { kindOf } from "../failure-kinds.ts";
import { draftPages } from "../markdown/pages.ts";
import { progressPart } from "../view/progress.ts";
import type { MessageWriter } from "./message-writer.ts";
import type { Outbox } from "./outbox.ts";

/** A channel takes five writes in five seconds. This leaves one for the final answer. */
const WRITE_INTERVAL = 1400;
/** Of Discord's 50 a second. The rest is for posts and commands. */
const REQUESTS_PER_SECOND = 20;
const BUSY_OUTBOX = 5;
/** Typing shows for ten seconds. */
const TYPING_INTERVAL = 8 * SECOND;
const REACTION_INTERVAL = 300;
const WAITING_MARK = encodeURIComponent("⏳");

interface Pace {
  seenAt: number;
  writeAt: number;
  typeAt: number;
  /** The draft that the last view had. */
  draft?: Pick<TurnView, "slot" | "text">;
}

/** Refused requests count towards a ban, so after one a channel gets no more until a post has gone out there. */
interface Pause {
  /** Reactions take a permission of their own. */
  stops: "reactions" | "all";
  /** Messages whose mark is to be taken off afterwards. */
  staleMarks: string[];
}

/** Not a refusal of one draft's words, nor of an archived thread, which the next draft reopens. */
function isAccessRefusal(error: unknown): boolean {
  if (!(error instanceof DiscordAPIError)) return false;
  return (
    error.status === 403 ||
    (kindOf(error) !== "rejected" && error.code !== RESTJSONErrorCodes.InvalidActionOnArchivedThread)
  );
}

/**
 * A message that is sent ends typing, so a new draft starts it again. An edit does not end it, so it waits while text
 * streams, or it would outlast the answer.
 */
function noteDraft(pace: Pace, { slot, text }: TurnView, now: number): void {
  if (slot !== pace.draft?.slot) pace.typeAt = now;
  if (text && (slot !== pace.draft?.slot || text !== pace.draft.text)) pace.typeAt = now + TYPING_INTERVAL;
  pace.draft = { slot, text };
}

/**
 * Shows running turns: drafts, progress, typing and reactions. A view is dropped while its channel is busy or the
 * request limit is reached: the next follows within a second, and the final post replaces it.
 */
export class LiveUpdates {
  readonly #paces = new Map<string, Pace>();
  readonly #pauses = new Map<string, Pause>();
  readonly #reactionsDue = new Set<string>();
  readonly #reactions = new KeyedMutex();
  readonly #connection: Connection;
  readonly #writer: MessageWriter;
  readonly #outbox: Outbox;
  #second = { until: 0, requests: 0 };

  constructor(connection: Connection, writer: MessageWriter, outbox: Outbox) {
    this.#connection = connection;
    this.#writer = writer;
    this.#outbox = outbox;
    outbox.onDelivered((channelId) => this.#resume(channelId));
  }

  show(streamed: TurnView): void {
    const view = { ...streamed, text: draftWithoutCommitBlock(streamed.text) };
    const now = this.#connection.clock.monotonic();
    const { channelId } = view.place;
    if (this.#pauses.get(channelId)?.stops === "all") return;
    if (now >= this.#second.until) this.#startSecond(now);
    const pace = this.#paces.get(channelId) ?? { seenAt: now, writeAt: 0, typeAt: 0 };
    this.#paces.set(channelId, Object.assign(pace, { seenAt: now }));
    if (!view.guest) noteDraft(pace, view, now);
    const yields = this.#outbox.hasPostsFor(channelId) || this.#outbox.sending >= BUSY_OUTBOX;
    if (yields || this.#second.requests >= REQUESTS_PER_SECOND) return;

    if (view.state === "working" && !view.guest && now >= pace.typeAt) {
      pace.typeAt = now + TYPING_INTERVAL;
      this.#second.requests++;
      this.#inBackground(channelId, this.#connection.client.rest.post(Routes.channelTyping(channelId)));
    }
    if ((view.text || view.showsProgress) && now >= pace.writeAt)
      this.#inBackground(channelId, this.#draft(view, pace));
  }

  react({ place: { channelId }, messageId, isWaiting }: Signals["waiting"]): void {
    if (isWaiting) this.#reactionsDue.add(messageId);
    else if (this.#reactionsDue.delete(messageId)) return;
    this.#mark(channelId, messageId, isWaiting);
  }

  #mark(channelId: string, messageId: string, isWaiting: boolean): void {
    const { client, clock, stopping } = this.#connection;
    const reacting = this.#reactions.run(channelId, async () => {
      const pause = this.#pauses.get(channelId);
      if (pause && !isWaiting) pause.staleMarks.push(messageId);
      if (pause || (isWaiting && !this.#reactionsDue.delete(messageId))) return;
      try {
        await client.rest[isWaiting ? "put" : "delete"](
          Routes.channelMessageOwnReaction(channelId, messageId, WAITING_MARK),
        );
      } catch (error) {
        this.#noteFailure(channelId, error, "reactions");
      }
      await sleep(clock, REACTION_INTERVAL, stopping);
    });
    this.#inBackground(channelId, reacting);
  }

  #resume(channelId: string): void {
    const pause = this.#pauses.get(channelId);
    this.#pauses.delete(channelId);
    for (const messageId of pause?.staleMarks ?? []) this.#mark(channelId, messageId, false);
  }

  async #draft(view: TurnView, pace: Pace): Promise<void> {
    const { channelId } = view.place;
    const text = { key: view.slot, messages: draftPages(view.text).map((content) => ({ content })) };
    const parts = [...(view.showsProgress ? [progressPart(view)] : []), ...(view.text ? [text] : [])];
    const second = this.#second;
    let requests = parts.length;
    second.requests += parts.length;
    pace.writeAt = Number.POSITIVE_INFINITY;
    try {
      // All are queued at once, so that none can land after a final post.
      const counts = await Promise.all(parts.map((part) => this.#writer.write(channelId, part)));
      requests = counts.reduce((a, b) => a + b, 0);
      second.requests += requests - parts.length;
    } finally {
      const interval = Math.max(WRITE_INTERVAL, (this.#paces.size / REQUESTS_PER_SECOND) * SECOND);
      pace.writeAt = this.#connection.clock.monotonic() + requests * interval;
    }
  }

  #startSecond(now: number): void {
    this.#second = { until: now + SECOND, requests: 0 };
    for (const [channelId, { seenAt }] of this.#paces)
      if (now - seenAt > TYPING_INTERVAL) this.#paces.delete(channelId);
  }

  #inBackground(channelId: string, request: Promise<unknown>): void {
    request.catch((error: unknown) => this.#noteFailure(channelId, error, "all"));
  }

  #noteFailure(channelId: string, error: unknown, stops: Pause["stops"]): void {
    if (error instanceof ShuttingDown) return;
    this.#connection.log.debug({ err: error }, "A live update did not go out.");
    if (!isAccessRefusal(error)) return;
    const pause = this.#pauses.get(channelId) ?? { stops, staleMarks: [] };
    if (stops === "all") pause.stops = stops;
    this.#pauses.set(channelId, pause);
  }
}
