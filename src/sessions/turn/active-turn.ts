import { setMaxListeners } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { idFrom } from "../../ids.ts";
import type { Turn, TurnEvent } from "../../runtimes/runtime.ts";
import type { WorkerServices } from "../../services.ts";
import { shorten } from "../../text.ts";
import type { Budget } from "../budget.ts";
import { type AssistantEntry, type Entry, type PromptMessage, textOf } from "../entries.ts";
import type { Inbox } from "../inbox.ts";
import type { WaitingMail } from "../mail.ts";
import type { Place } from "../place.ts";
import type { ActivityState, PostBody, SharedFile } from "../posts.ts";
import type { Answer, Question } from "../question.ts";
import type { Questions } from "../questions.ts";
import type { Records } from "../records.ts";
import type { Runs } from "../runs/runs.ts";
import { nameOf, type Session, workspaceOf } from "../session.ts";
import type { Slots } from "../slots.ts";
import type { Transcript } from "../transcript.ts";
import { addUsage, NO_USAGE, type Usage } from "../usage.ts";
import type { Batch } from "./batch.ts";
import { LiveView } from "./live-view.ts";
import { promptMessageOf } from "./prompt-message.ts";
import { Speech } from "./speech.ts";

const TOOL_RESULT_AS_ANSWER = 4000;

export interface TurnParts {
  records: Records;
  inbox: Inbox;
  runs: Runs;
  questions: Questions;
  budget: Budget;
}

export interface TurnSetting extends Batch {
  session: Session;
  transcript: Transcript;
  /** The thread that the session is bound to. */
  thread?: Place;
  /** Absent where `maxConcurrent` does not apply. */
  slots?: Slots;
  signal: AbortSignal;
}

/** The `Turn` that a runtime is given. `TurnRunner` takes it from start to end. */
export class ActiveTurn implements Turn {
  readonly id: string;
  readonly transcript: Transcript;
  readonly mails: WaitingMail[];
  readonly signal: AbortSignal;
  readonly resumed: boolean;
  readonly runId: string | undefined;
  readonly payer: string;
  readonly hops: number;
  readonly bound: boolean;
  /** Where it speaks. A child with no thread speaks nowhere: its requester gets the result. */
  readonly place: Place | undefined;
  readonly speech: Speech;
  readonly view: LiveView;
  session: Session;
  messages: PromptMessage[] = [];

  readonly #services: WorkerServices;
  readonly #parts: TurnParts;
  readonly #slots: Slots | undefined;
  readonly #begunAt: number;
  readonly #over = new AbortController();
  #holdsSlot = false;
  #openQuestions = 0;
  #asides = 0;
  #steering: Promise<unknown> = Promise.resolve();

  constructor(services: WorkerServices, parts: TurnParts, setting: TurnSetting) {
    const { session, mails, thread, transcript } = setting;
    const [first] = mails;
    if (!first) throw new Error("A turn needs mail.");
    this.#services = services;
    this.#parts = parts;
    this.#slots = setting.slots;
    this.#begunAt = setting.begunAt ?? transcript.length;
    this.id = idFrom("turn", first.id);
    this.session = session;
    this.transcript = transcript;
    this.mails = mails;
    this.signal = setting.signal;
    this.resumed = setting.begunAt !== undefined;
    this.runId = first.runId;
    this.payer = first.payer;
    this.hops = Math.max(...mails.map(({ hops }) => hops ?? 0));
    this.bound = thread !== undefined;
    const own = thread ?? first.place ?? (session.depth === 0 ? session.origin : undefined);
    this.place = (first.kind === "message" && first.place) || own;
    this.speech = new Speech(services, this.id, this.place);
    this.view = new LiveView(services, () => this.speech.draft);
    setMaxListeners(0, this.signal);
  }

  /** This turn's part of the transcript. */
  get entries(): Entry[] {
    return this.transcript.from(this.#begunAt);
  }

  get begunAt(): number {
    return this.#begunAt;
  }

  get usage(): Usage {
    const { turnUsage } = this.session;
    return turnUsage?.turnId === this.id ? turnUsage.usage : NO_USAGE;
  }

  results(): { text?: string; toolResult?: string } {
    const texts = this.entries.flatMap((entry) => (entry.kind === "assistant" ? textOf(entry) : []));
    const result = this.entries.filter((entry) => entry.kind === "tool-result").findLast(({ endsTurn }) => !endsTurn);
    const cleaned =
      result &&
      stripVTControlCharacters(result.text)
        .replace(/[^\P{Cc}\n\t]/gu, "")
        .trim();
    return {
      text: texts.findLast((text) => text.trim()),
      toolResult: cleaned && shorten(cleaned, TOOL_RESULT_AS_ANSWER),
    };
  }

  emit(event: TurnEvent): void {
    if (event.type !== "plan" && (event.type !== "tool" || event.status === "running")) this.speech.releaseSoon();
    if (event.type === "text") this.speech.streaming += event.delta;
    if (event.type === "retract") this.speech.streaming = "";
    this.view.apply(event);
  }

  async say(entry: AssistantEntry): Promise<void> {
    await this.transcript.append(entry);
    await this.speech.add(entry);
  }

  notify(text: string): Promise<void> {
    return this.#postAside({ kind: "notice", text });
  }

  async share(text: string, files: SharedFile[]): Promise<void> {
    await this.speech.release();
    await this.#postAside({ kind: "text", text, files });
  }

  async ask(id: string, question: Question, withdrawn?: AbortSignal): Promise<Answer> {
    const { questions, runs } = this.#parts;
    const { worker, clock } = this.#services;
    await this.speech.release();
    const place = await this.nearestPlace();
    const asker = this.place ? undefined : nameOf(this.session);
    const asked = { id: idFrom(this.id, id), sessionKey: this.session.key, worker, asker, place, question };
    const signal = withdrawn ? AbortSignal.any([this.signal, withdrawn]) : this.signal;
    const answer = questions.ask({ ...asked, promptedBy: this.payer, askedAt: clock.now() }, signal);
    return this.waitingFor("waiting-for-person", runs.paused(runs.chainFrom(this.runId), answer));
  }

  async queued<T>(wait: Promise<T>): Promise<T> {
    this.#show("queued");
    try {
      return await this.#parts.runs.paused(this.runId ? [this.runId] : [], wait);
    } finally {
      this.#show("working");
    }
  }

  /** Holds no slot until `wait` has settled. */
  async waitingFor<T>(state: ActivityState, wait: Promise<T>): Promise<T> {
    this.#openQuestions++;
    this.#show(state);
    this.giveSlot();
    try {
      return await wait;
    } finally {
      if (--this.#openQuestions === 0) this.#show("working");
      if (!this.signal.aborted && !this.#over.signal.aborted) await this.takeSlot();
    }
  }

  async takeSlot(): Promise<void> {
    if (!this.#slots || this.#holdsSlot) return;
    const taken = (): void => {
      this.#holdsSlot = true;
    };
    if (this.#slots.tryTake()) taken();
    else await this.queued(this.#slots.take(this.signal).then(taken));
  }

  giveSlot(): void {
    if (this.#holdsSlot) this.#slots?.give();
    this.#holdsSlot = false;
  }

  checkBudget(): Promise<void> {
    return this.#parts.budget.check(this.session, this.payer);
  }

  async charge(usage: Usage, context?: Session["context"]): Promise<void> {
    await this.update((session) => ({
      usage: addUsage(session.usage, usage),
      treeUsd: session.treeUsd + usage.usd,
      turnUsage: {
        turnId: this.id,
        usage: addUsage(usage, session.turnUsage?.turnId === this.id ? session.turnUsage.usage : undefined),
      },
      context: context ?? session.context,
    }));
    await this.#parts.budget.charge(this.session, this.payer, usage);
  }

  async update(change: (session: Session) => Partial<Session>): Promise<void> {
    this.session = await this.#parts.records.update(this.session.key, change);
  }

  steer(accept?: (messages: PromptMessage[]) => Promise<boolean>): Promise<boolean> {
    const steered = this.#steering.then(async () => {
      const waiting = this.#parts.inbox.of(this.session.key).filter((mail) => !this.mails.includes(mail));
      if (waiting.length === 0 || this.#over.signal.aborted) return false;
      const { queueMode } = await this.#parts.records.get(this.session.key);
      const here = (mail: WaitingMail): boolean => mail.place?.channelId === this.place?.channelId && !mail.verbatim;
      const mails = waiting.filter(
        (mail) => mail.steer || (queueMode === "steer" && mail.kind === "message" && here(mail)),
      );
      if (mails.length === 0 || !(await this.storePrompt(mails, accept))) return false;
      this.mails.push(...mails);
      return true;
    });
    this.#steering = Promise.allSettled([steered]);
    return steered;
  }

  onSteer(listener: () => void): void {
    const { inbox } = this.#parts;
    const onMail = ({ sessionKey }: WaitingMail): void => {
      if (sessionKey === this.session.key) listener();
    };
    inbox.on("mail", onMail);
    this.#over.signal.addEventListener("abort", () => inbox.off("mail", onMail));
  }

  async storePrompt(mails: WaitingMail[], accept?: (messages: PromptMessage[]) => Promise<boolean>): Promise<boolean> {
    const { store, settings, clock } = this.#services;
    const workspace = workspaceOf(settings, this.session);
    const prepared = [];
    for (const mail of mails) prepared.push(await promptMessageOf(store, workspace, mail));
    const messages = prepared.map(({ message }) => message);
    if (accept && !(await accept(messages))) return false;
    this.#parts.inbox.unflag(mails);
    for (const notice of prepared.flatMap(({ notices }) => notices)) await this.notify(notice);
    await this.transcript.append({ kind: "prompt", turnId: this.id, at: clock.now(), messages });
    if (this.messages.length === 0) this.messages = messages;
    return true;
  }

  async close(): Promise<void> {
    this.#over.abort();
    this.view.close();
    this.giveSlot();
    await this.#steering;
  }

  #show(state: ActivityState): void {
    this.view.state = state;
    this.view.changed();
  }

  /** Its own place, else the thread of its nearest ancestor, else where its tree was started. */
  async nearestPlace(): Promise<Place> {
    const { key, lineage, origin } = this.session;
    if (this.place && !this.#over.signal.aborted) return this.place;
    for (const candidate of [key, ...lineage]) {
      const place = await this.#parts.records.threadOf(candidate);
      if (place) return place;
    }
    return origin;
  }

  async #postAside(body: PostBody): Promise<void> {
    const place = await this.nearestPlace();
    // The transcript's length tells this aside from one that was posted before a restart.
    await this.#services.poster.post(`${this.id}/aside/${this.transcript.length}.${this.#asides++}`, place, body);
  }
}
