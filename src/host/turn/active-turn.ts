import { setMaxListeners } from "node:events";
import type { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import type { Semaphore } from "../../base/semaphore.ts";
import type { ActivityState } from "../../domain/activity.ts";
import type { CommandRequest, CommandVerdict, ToolUse } from "../../domain/command-approval.ts";
import type { AssistantEntry, Entry, PromptMessage } from "../../domain/entry.ts";
import { historyOf } from "../../domain/history.ts";
import { needsOwnTurn } from "../../domain/invocation.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import type { PostBody, SharedFile, Source } from "../../domain/post.ts";
import type { Answer, Question, StandingQuestion } from "../../domain/question.ts";
import { nameOf, placeToSpeak, type Session } from "../../domain/session.ts";
import { addUsage, budgetedUsd, NO_USAGE, type Usage, withFallbackPrice } from "../../domain/usage.ts";
import type { Turn, TurnEvent } from "../../runtimes/runtime.ts";
import type { Transcript } from "../../store/transcript.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Questions } from "../questions.ts";
import type { Batch } from "../queue/batch.ts";
import { approveCommand } from "../rules/approve-command.ts";
import type { StandingQuestions } from "../standing-questions.ts";
import { LiveView } from "./live-view.ts";
import { PromptBuilder } from "./prompt-message.ts";
import { ReplyBuffer, withoutSecrets } from "./reply-buffer.ts";
import { type Results, resultsOf } from "./results.ts";
import { Steering } from "./steering.ts";
import { WaitState } from "./wait-state.ts";

type Accept = (messages: PromptMessage[]) => Promise<boolean>;

export interface TurnParts extends Pick<HostContext, "sessions" | "inbox" | "runs"> {
  questions: Questions;
  standing: StandingQuestions;
  steps: Steps;
}

export interface TurnSetting extends Batch {
  session: Session;
  transcript: Transcript;
  /** The thread that the session is bound to. */
  thread?: Place;
  /** Absent where `maxConcurrent` does not apply. */
  slots?: Semaphore;
  signal: AbortSignal;
}

/** The `Turn` that a runtime is given. `TurnPipeline` takes it from start to end. */
export class ActiveTurn implements Turn {
  readonly id: string;
  readonly transcript: Transcript;
  readonly mails: WaitingMail[];
  readonly signal: AbortSignal;
  readonly resumed: boolean;
  readonly begunAt: number;
  readonly startedAt: number;
  readonly runId: string | undefined;
  readonly hops: number;
  readonly bound: boolean;
  readonly place: Place | undefined;
  readonly source: Source;
  readonly replies: ReplyBuffer;
  readonly view: LiveView;
  session: Session;
  refusal?: Refusal;

  readonly #first: WaitingMail;
  readonly #services: WorkerServices;
  readonly #parts: TurnParts;
  readonly #waits: WaitState;
  readonly #steering: Steering;
  readonly #over = new AbortController();
  #asides = 0;

  constructor(services: WorkerServices, parts: TurnParts, setting: TurnSetting) {
    const { session, mails, thread, transcript } = setting;
    const [first] = mails;
    if (!first) throw new Error("A turn needs mail.");
    this.#services = services;
    this.#parts = parts;
    this.begunAt = setting.begunAt ?? transcript.length;
    this.startedAt = transcript.from(this.begunAt).find((entry) => entry.kind === "prompt")?.at ?? services.clock.now();
    this.id = idFrom("turn", first.id + (first.handoverId ?? ""));
    this.session = session;
    this.transcript = transcript;
    this.mails = mails;
    this.signal = setting.signal;
    this.resumed = setting.begunAt !== undefined;
    this.runId = first.runId;
    this.#first = first;
    this.hops = Math.max(...mails.map(({ hops }) => hops ?? 0));
    this.bound = thread !== undefined;
    const own = thread ?? first.place ?? (session.depth === 0 ? session.origin : undefined);
    const askedIn = (first.kind === "message" && first.place) || own;
    this.place = askedIn && placeToSpeak(session, askedIn);
    this.source = { sessionKey: session.key, turnId: this.id };
    this.replies = new ReplyBuffer(services, this.source, this.place);
    this.view = new LiveView(services, () => this.replies.draft);
    const { runId, payer, place, view, signal } = this;
    this.#waits = new WaitState({ ...parts, runId, payer, view, signal, slots: setting.slots });
    this.#steering = new Steering({
      ...parts,
      runId,
      payer,
      place,
      mails,
      sessionKey: session.key,
      over: this.#over.signal,
    });
    setMaxListeners(0, signal);
  }

  /** It changes if the session is handed over during the turn. */
  get payer(): string {
    return this.#first.payer;
  }

  get isOver(): boolean {
    return this.#over.signal.aborted;
  }

  get entries(): Entry[] {
    return this.transcript.from(this.begunAt);
  }

  get messages(): PromptMessage[] {
    return this.entries.flatMap((entry) => (entry.kind === "prompt" ? entry.messages : []));
  }

  get usage(): Usage {
    const { turnUsage } = this.session;
    return turnUsage?.turnId === this.id ? turnUsage.usage : NO_USAGE;
  }

  results(): Results {
    return resultsOf(this.entries);
  }

  emit(event: TurnEvent): void {
    if (event.type !== "plan" && (event.type !== "tool" || event.status === "running")) this.replies.releaseSoon();
    if (event.type === "text") this.replies.streaming += event.delta;
    if (event.type === "retract") this.replies.streaming = "";
    this.view.apply(event);
  }

  async say(entry: AssistantEntry): Promise<void> {
    await this.transcript.append(entry);
    await this.replies.add(entry);
  }

  notify(text: string): Promise<void> {
    return this.#postAside({ kind: "notice", text });
  }

  async share(text: string, files: SharedFile[]): Promise<void> {
    await this.replies.release();
    const { secrets } = this.#services.settings;
    await this.#postAside({ kind: "text", text, files: files.map((file) => withoutSecrets(secrets, file)) });
  }

  async ask(id: string, question: Question, withdrawn?: AbortSignal): Promise<Answer> {
    const { questions, standing, runs } = this.#parts;
    const { turn, ...asked } = await this.#asked(id, question);
    if (question.kind !== "approval")
      return this.waitingFor("waiting-for-person", standing.ask({ ...asked, turn }, this.signal, withdrawn));
    const answer = questions.ask(asked, withdrawn ? AbortSignal.any([this.signal, withdrawn]) : this.signal);
    return this.waitingFor("waiting-for-person", runs.paused(runs.chainFrom(this.runId), answer));
  }

  async askWithoutWaiting(id: string, question: Question): Promise<void> {
    await this.#parts.standing.post(await this.#asked(id, question));
  }

  async #asked(id: string, question: Question): Promise<StandingQuestion> {
    const { worker, clock } = this.#services;
    await this.replies.release();
    return {
      id: idFrom(this.id, id),
      sessionKey: this.session.key,
      worker,
      asker: this.place ? undefined : nameOf(this.session),
      place: await this.nearestPlace(),
      question,
      promptedBy: this.payer,
      askedAt: clock.now(),
      turn: { id: this.id, runId: this.runId, place: this.place },
    };
  }

  approveCommand(id: string, request: CommandRequest, withdrawn?: AbortSignal): Promise<CommandVerdict> {
    return approveCommand(this.#services, request, {
      turn: this,
      questionId: idFrom(this.id, id),
      ask: (approval) => this.ask(id, approval, withdrawn),
    });
  }

  noteToolUse(use: ToolUse): Promise<void> {
    return this.#parts.steps.run((feature) => feature.onToolUse?.(this, use));
  }

  queued<T>(wait: Promise<T>): Promise<T> {
    return this.#waits.queued(wait);
  }

  waitingFor<T>(state: ActivityState, wait: Promise<T>): Promise<T> {
    return this.#waits.waitingFor(state, wait);
  }

  takeSlot(): Promise<void> {
    return this.#waits.takeSlot();
  }

  beforeModelCall(): Promise<void> {
    return this.#parts.steps.run((feature) => feature.beforeModelCall?.(this));
  }

  async charge(reported: Usage, context?: Session["context"]): Promise<void> {
    const usage = withFallbackPrice(reported);
    await this.update((session) => ({
      usage: addUsage(session.usage, usage),
      treeUsd: session.treeUsd + budgetedUsd(usage),
      turnUsage: {
        turnId: this.id,
        usage: addUsage(usage, session.turnUsage?.turnId === this.id ? session.turnUsage.usage : undefined),
      },
      context: context ?? session.context,
    }));
    await this.#parts.steps.run((feature) => feature.afterUsage?.(this, usage));
  }

  async update(change: (session: Session) => Partial<Session>): Promise<void> {
    this.session = await this.#parts.sessions.update(this.session.key, change);
  }

  steer(accept?: Accept): Promise<boolean> {
    return this.#steering.offer((mails) => this.storePrompt(mails, accept));
  }

  onSteer(listener: () => void): void {
    this.#steering.onMail(listener);
  }

  async storePrompt(mails: WaitingMail[], accept?: Accept): Promise<boolean> {
    const { store, settings, clock } = this.#services;
    const builder = new PromptBuilder(store, settings, this.session, (file) => this.#parts.steps.readFile(this, file));
    const messages: PromptMessage[] = [];
    const { summary, entries } = historyOf(this.transcript);
    const isNew = !summary && entries.length === 0;
    for (const mail of mails) messages.push(await builder.messageOf(mail, isNew && messages.length === 0));
    const { notes } = this.session;
    // A coding agent knows its own commands only at the very start of a message.
    const noted = notes && messages[mails.findIndex((mail) => !needsOwnTurn(mail))];
    if (noted) noted.text = [...notes, noted.text].join("\n");
    if (accept && !(await accept(messages))) return false;
    this.#parts.inbox.unflag(mails);
    if (builder.notices.length > 0) await this.notify(builder.notices.join("\n"));
    await this.transcript.append({ kind: "prompt", turnId: this.id, at: clock.now(), messages });
    if (noted) await this.update(() => ({ notes: undefined }));
    return true;
  }

  async storeWaitingAnnounces(): Promise<void> {
    const waiting = this.#parts.inbox
      .of(this.session.key)
      .filter((mail) => mail.kind === "announce" && mail.runId === this.runId && !this.mails.includes(mail));
    if (waiting.length === 0) return;
    await this.storePrompt(waiting);
    this.mails.push(...waiting);
  }

  /** Whether a task's card tells the thread how it went, and pings. */
  get hasCard(): boolean {
    return this.session.project !== undefined && this.place !== undefined;
  }

  async close(): Promise<void> {
    // Without a reason, Node would make an exception with its stack, on the way to the answer.
    this.#over.abort("over");
    this.view.close();
    this.#waits.close();
    await this.#steering.settled();
  }

  /** Its own place while it runs, else the session's nearest. */
  async nearestPlace(): Promise<Place> {
    if (this.place && !this.isOver) return this.place;
    return this.#parts.sessions.nearestPlaceOf(this.session);
  }

  async #postAside(body: PostBody): Promise<void> {
    const place = await this.nearestPlace();
    // The transcript's length keeps this id distinct from those of posts made before a restart.
    await this.#services.poster.post(
      `${this.id}/aside/${this.transcript.length}.${this.#asides++}`,
      place,
      body,
      this.source,
    );
  }
}
