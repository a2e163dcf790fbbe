import { DAY } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Post } from "../../domain/post.ts";
import type { BindingManager } from "../../sessions/bindings/manager.ts";
import type { Bot } from "../bot.ts";
import { causeOf, type FailureKind, kindOf, mayPass } from "../failure-kinds.ts";
import { levelOf } from "../failures.ts";
import type { Part } from "../view/message.ts";
import { partsOf } from "../view/posts.ts";
import { Approvers } from "./approvers.ts";
import { fallbackFor, hasFiles, noticeInsteadOf } from "./fallback-posts.ts";
import type { MessageWriter } from "./message-writer.ts";
import { StrandedQuestions } from "./stranded-questions.ts";

/** How long a post waits for a permission to come back. */
const FORBIDDEN_FOR = DAY;
/** Failures in a row, about ten minutes' worth, after which the cause may be the post and not an outage. */
const SUSPECT_AFTER = { passing: 45, barred: 17 };
const LAST_TRIES = 3;

/** What a thread's parent is told when Discord takes nothing in the thread. */
const ADVICE = {
  forbidden: "Give it **View Channel** and **Send Messages in Threads** here; answers wait for a day.",
  barred: "It keeps trying, and answers wait until Discord takes them.",
};
type Block = keyof typeof ADVICE;

interface Failure {
  kind: FailureKind;
  error: unknown;
}

/** Takes one post to its channel, and decides what becomes of it when Discord does not take it. */
export class PostSender {
  /** How many writes are under way. */
  sending = 0;
  readonly #connection: Bot;
  readonly #writer: MessageWriter;
  readonly #bindings: BindingManager;
  readonly #approvers: Approvers;
  readonly #stranded: StrandedQuestions;

  constructor(connection: Bot, writer: MessageWriter, bindings: BindingManager) {
    this.#connection = connection;
    this.#writer = writer;
    this.#bindings = bindings;
    this.#approvers = new Approvers(connection);
    this.#stranded = new StrandedQuestions(connection);
  }

  /** Resolves once the post is shown, or something else has taken its place. A withdrawn post is not tried again. */
  async deliver(post: Post, isWithdrawn?: () => boolean): Promise<void> {
    const { clock, log, retries, store } = this.#connection;
    const { id, body, place } = post;
    if (body.kind === "unbind") return this.#bindings.releaseAfterRun(id, place.channelId, body.sessionKey);
    if (body.kind === "question" && (await this.#stranded.belongsInParent(place, body))) {
      await this.#stranded.move(id, place, body);
      // Its end also takes the buttons off in the thread, if Discord allows.
      if (!body.answer) return;
    }
    // One that was stopped or has timed out while it waited here must ping nobody.
    if (body.kind === "question" && !body.answer && (await store.questions.findAnswer(body.asked.id))) return;
    let parts: Part[] | undefined = await this.#partsOf(post);
    const told = new Set<Block>();
    const tellOnce = async (block: Block, cause: string): Promise<void> => {
      if (!told.has(block)) await this.#tellParent(post, block, cause);
      told.add(block);
    };
    for (let attempt = 0; parts; attempt++) {
      const failure = await this.#write(post, parts);
      if (!failure) return;
      const { kind, error } = failure;
      const cause = causeOf(error);
      const facts = { err: error, post: post.id, channel: place.channelId };
      log[levelOf(attempt)](facts, "A post did not go out.");
      if (kind === "gone") return this.#redirect(post);
      // A forum takes no messages, and a parent channel may be closed to Bobbin.
      if (body.kind === "question" && place.channelId !== body.asked.place.channelId && !mayPass(kind))
        return body.answer ? undefined : this.#stranded.end(body.asked);
      if (kind === "rejected" || (kind === "forbidden" && hasFiles(parts) && !this.#mayAttach(post))) {
        parts = fallbackFor(parts, post, cause);
        continue;
      }
      if (kind === "forbidden") {
        if (clock.now() - post.at > FORBIDDEN_FOR) return this.#redirect(post);
        await tellOnce(kind, cause);
      } else if (attempt >= SUSPECT_AFTER[kind]) {
        if (await this.#replaceIfUnpostable(post, parts, cause)) return;
        if (kind === "barred") await tellOnce(kind, cause);
      }
      await retries.wait(kind, attempt);
      if (isWithdrawn?.()) return;
    }
    log.error({ post: post.id }, "Discord will not take a post, so it is dropped.");
  }

  async #partsOf(post: Post): Promise<Part[]> {
    try {
      const audience = await this.#approvers.toPingFor(post);
      // A question that lapsed before it was shown is not posted.
      const onlyIfShown = post.body.kind === "question" && post.body.answer?.decision === "lapsed";
      return partsOf(post, () => audience).map((part) => ({ onlyIfShown, ...part }));
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      this.#connection.log.error({ err: error, post: post.id }, "A post could not be laid out.");
      return [noticeInsteadOf(post, "Bobbin hit a fault of its own")];
    }
  }

  async #write({ place }: Post, parts: Part[]): Promise<Failure | undefined> {
    this.sending++;
    try {
      for (const part of parts) await this.#writer.write(place.channelId, part);
      return undefined;
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      this.#connection.stopping.throwIfAborted();
      return { kind: kindOf(error), error };
    } finally {
      this.sending--;
    }
  }

  /**
   * Discord answers some content with a 500 for ever, and its edge with a 403. If it takes a notice and still not the post, the notice stays.
   * Returns false in an outage, when it takes neither.
   */
  async #replaceIfUnpostable(post: Post, parts: Part[], cause: string): Promise<boolean> {
    const notice = noticeInsteadOf(post, cause);
    if (await this.#write(post, [notice])) return false;
    for (let tries = 0; tries < LAST_TRIES; tries++) {
      if (!(await this.#write(post, [...parts, { ...notice, messages: [] }]))) break;
    }
    return true;
  }

  /** A result that was due in a public thread goes to its parent. Whatever happens, `/subagents log` has it. */
  async #redirect({ id, place, body, from }: Post): Promise<void> {
    const { channelId, guildId, parentId, isPrivate } = place;
    await this.#bindings.unbind(channelId);
    if (body.kind === "question") return this.#stranded.move(id, place, body);
    if (!parentId || isPrivate || ["intro", "notice", "card"].includes(body.kind)) return;
    await this.#connection.poster.post(`${id}/parent`, { channelId: parentId, guildId }, body, from);
  }

  async #tellParent({ place, at }: Post, block: Block, cause: string): Promise<void> {
    const { channelId, guildId, parentId, isPrivate } = place;
    if (!parentId || isPrivate) return;
    const text = `Bobbin cannot post in <#${channelId}> (${quote(cause)}). ${ADVICE[block]}`;
    const id = `${block}/${channelId}/${Math.floor(at / DAY)}`;
    await this.#connection.poster.post(id, { channelId: parentId, guildId }, { kind: "notice", text });
  }

  /** False only where the files are known to be what Discord objects to. */
  #mayAttach({ place }: Post): boolean {
    const { channels, user } = this.#connection.client;
    const channel = channels.cache.get(place.parentId ?? place.channelId);
    return !user || !channel || channel.isDMBased() || channel.permissionsFor(user.id)?.has("AttachFiles") !== false;
  }
}
