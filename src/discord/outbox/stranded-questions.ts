import {
  RESTJSONErrorCodes as Code,
  GatewayDispatchEvents as Dispatch,
  Events,
  type GatewayDispatchPayload,
} from "discord.js";
import { codeOf } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { type Place, scopeOf } from "../../domain/place.ts";
import type { PostBody } from "../../domain/post.ts";
import type { AskedQuestion } from "../../domain/question.ts";
import { homeOf, nameOf } from "../../domain/session.ts";
import { giveAnswer, showPlanIn } from "../../host/questions.ts";
import type { Connection } from "../connection.ts";
import { kindOf } from "../failure-kinds.ts";
import { retryUntilReachable } from "../failures.ts";

type QuestionBody = Extract<PostBody, { kind: "question" }>;

const NAMES = { approval: "An approval", form: "A question", plan: "A plan" };

/** Approvals, forms and plans whose thread is deleted or locked. Each moves to the parent channel, or ends. */
export class StrandedQuestions {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
    const { client, log, stopping } = connection;
    const watch = (work: () => Promise<void>): void => {
      if (!stopping.aborted) inBackground(log, "looking after a question whose thread is gone", work());
    };
    client.on(Events.Raw, ({ t: type, d: data }: GatewayDispatchPayload) => {
      if (type === Dispatch.ThreadDelete || (type === Dispatch.ThreadUpdate && data.thread_metadata?.locked))
        watch(() => this.#strand(({ channelId }) => channelId === data.id));
      if (type === Dispatch.ChannelDelete) watch(() => this.#endAllIn(data.id));
    });
    // What happened before a gateway session began is not sent.
    client.on(Events.ShardReady, () => watch(() => this.#strand((place) => this.#isClosed(place))));
  }

  /** Whether the parent channel is to show this post. Bobbin may be able to write in a locked thread; people are not. */
  async belongsInParent(place: Place, { asked, answer, stranded }: QuestionBody): Promise<boolean> {
    if (!place.parentId) return false;
    const thread = this.#connection.client.channels.cache.get(place.channelId);
    if (!answer && (stranded || (thread?.isThread() && thread.locked))) return true;
    return !place.isPrivate && Boolean(await this.#connection.store.questions.wasMoved(asked.id));
  }

  /** Nothing leaves a private thread, so there the question ends. */
  async move(id: string, place: Place, { asked, answer }: QuestionBody): Promise<void> {
    const { store, poster } = this.#connection;
    if (!answer && (await this.#hasLeft(asked))) return;
    if (place.isPrivate && !answer) await this.#tellOfLapse(place, asked);
    if (!place.parentId || place.isPrivate) return answer ? undefined : this.end(asked);
    if (!answer && (await store.questions.findAnswer(asked.id))) return;
    await store.questions.markMoved(asked.id);
    const session = await store.sessions.find(asked.sessionKey);
    const named = { ...asked, asker: asked.asker ?? (session && nameOf(session)) };
    if (!answer) await showPlanIn(this.#connection, scopeOf(place), asked);
    await poster.post(`${id}/parent`, scopeOf(place), { kind: "question", asked: named, answer });
  }

  /** The agent goes on, as after a denial. */
  async end(asked: AskedQuestion): Promise<void> {
    if ((await this.#connection.store.questions.findAnswer(asked.id)) || (await this.#hasLeft(asked))) return;
    await giveAnswer(this.#connection, asked.id, { decision: "lapsed" });
  }

  /** Whether it has followed its session elsewhere since this post. */
  async #hasLeft({ id, moves }: AskedQuestion): Promise<boolean> {
    const open = await this.#connection.store.questions.findOpen(id);
    return open !== undefined && open.moves !== moves;
  }

  /** Bobbin can seldom write in a locked thread, so the private thread that the session came from is told too. */
  async #tellOfLapse(place: Place, { id, sessionKey, question }: AskedQuestion): Promise<void> {
    const { store, poster } = this.#connection;
    const session = await store.sessions.find(sessionKey);
    if (!session || (await store.questions.findAnswer(id))) return;
    const next = question.kind === "plan" ? "No file changes." : "The agent goes on without it.";
    const text = `${NAMES[question.kind]} has lapsed, as nobody could answer it in <#${place.channelId}>. ${next}`;
    for (const told of [place, homeOf(session)].filter(({ isPrivate }) => isPrivate))
      await poster.post(`lapsed/${id}/${told.channelId}`, told, { kind: "notice", text });
  }

  /** Through the thread's own queue, so that the move and an answer keep their order. */
  async #strand(isClosed: (place: Place) => boolean | Promise<boolean>): Promise<void> {
    const { store, poster } = this.#connection;
    for (const asked of await store.questions.listOpen()) {
      const { id } = asked;
      if (await isClosed(asked.place))
        await poster.post(`stranded/${id}`, asked.place, { kind: "question", asked, stranded: true });
    }
  }

  async #endAllIn(channelId: string): Promise<void> {
    for (const asked of await this.#connection.store.questions.listOpen()) {
      if ((asked.place.parentId ?? asked.place.channelId) === channelId) await this.end(asked);
    }
  }

  async #isClosed({ channelId, parentId }: Place): Promise<boolean> {
    if (!parentId) return false;
    try {
      const { channels } = this.#connection.client;
      const thread = await retryUntilReachable(this.#connection, () => channels.fetch(channelId, { force: true }));
      return Boolean(thread?.isThread() && thread.locked);
    } catch (error) {
      if (kindOf(error) === "forbidden") return false;
      if (codeOf(error) === Code.UnknownChannel) return true;
      throw error;
    }
  }
}
