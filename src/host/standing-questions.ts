import { MINUTE } from "../base/clock.ts";
import { throwIfShuttingDown } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { deferred } from "../base/waiting.ts";
import type { Mail } from "../domain/mail.ts";
import { isPrivatePlace, type Place } from "../domain/place.ts";
import type { Answer, StandingQuestion } from "../domain/question.ts";
import { answerText, questionText } from "../domain/question-text.ts";
import type { Ending } from "../domain/run.ts";
import type { WorkerServices } from "../transport/services.ts";
import type { HostContext } from "./lifecycle/feature.ts";
import type { Steps } from "./lifecycle/steps.ts";
import { postAnswer, postQuestion, showPlanIn } from "./questions.ts";
import type { OpenQuestions } from "./queue/open-questions.ts";

/** Some agents abandon a call after three minutes. */
export const TURN_WAITS = 2 * MINUTE;
export const ASKING: Ending = { status: "success", asks: true };
const LAPSED: Answer = { decision: "lapsed" };

interface Parts extends Pick<HostContext, "inbox" | "runs" | "workload"> {
  open: OpenQuestions;
  steps: Steps;
}

/**
 * Questions that never time out. The turn that asks waits a short while for a tap, and then ends. Any other answer
 * reaches the agent as mail, whose id makes it start one turn.
 */
export class StandingQuestions {
  /** The calls that still wait in their turn, by question. */
  readonly #waiters = new Map<string, (answer: Answer) => void>();
  /** By session, so that of a tap, a message and a stop only the first counts. */
  readonly #changes = new KeyedMutex();
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
  }

  /** Takes up the answers that came while the worker was away, and listens for more. */
  async start(): Promise<void> {
    const { bus, log } = this.#services;
    const { open } = this.#parts;
    const collectAll = async (): Promise<void> => {
      for (const { id } of open.all()) {
        await this.#collect(id);
        await this.#keepPrivate(id);
      }
    };
    bus.subscribe("movedToPrivate", ({ key, place }) => {
      for (const { id } of open.of(key)) inBackground(log, "moving a question", this.#move(id, place));
    });
    bus.subscribe("answered", ({ questionId }) => inBackground(log, "reading an answer", this.#collect(questionId)));
    bus.subscribe("reconnected", () => inBackground(log, "reading answers", collectAll()));
    await collectAll();
  }

  /** Gives `lapsed` once the call no longer waits, which leaves the question open. */
  async ask(asked: StandingQuestion, signal: AbortSignal, withdrawn?: AbortSignal): Promise<Answer> {
    const { store, clock } = this.#services;
    const earlier = await store.questions.findAnswer(asked.id);
    if (earlier || signal.aborted) return earlier ?? LAPSED;

    const { promise, resolve } = deferred<Answer>();
    const over = withdrawn ? AbortSignal.any([signal, withdrawn]) : signal;
    const giveUp = (): void => void (this.#waiters.delete(asked.id) && resolve(LAPSED));
    const cancel = clock.after(TURN_WAITS, () => this.#endWait(asked));
    this.#waiters.set(asked.id, resolve);
    over.addEventListener("abort", giveUp);
    try {
      await this.post(asked);
      if (over.aborted) giveUp();
      const answer = await promise;
      throwIfShuttingDown(signal);
      return answer;
    } finally {
      cancel();
      this.#waiters.delete(asked.id);
      over.removeEventListener("abort", giveUp);
    }
  }

  /** Asks, and does not wait. A plan takes the place of the session's last one. */
  async post(asked: StandingQuestion): Promise<void> {
    if (asked.question.kind === "plan")
      await this.close(asked.sessionKey, ({ id, question }) => question.kind === "plan" && id !== asked.id);
    await this.#changes.run(asked.sessionKey, async () => {
      this.#parts.open.add(asked);
      await postQuestion(this.#services, asked);
    });
    await this.#keepPrivate(asked.id);
  }

  of(sessionKey: string): StandingQuestion[] {
    return this.#parts.open.of(sessionKey);
  }

  /** Whether a turn that Bobbin stopped in had come to a question. That is then sure to be posted. */
  resume(sessionKey: string, turnId: string): Promise<boolean> {
    return this.#changes.run(sessionKey, async () => {
      const own = this.of(sessionKey).filter(({ turn }) => turn.id === turnId);
      for (const asked of own) await postQuestion(this.#services, asked);
      const answered = this.#parts.inbox.of(sessionKey).flatMap(({ answers = [] }) => answers);
      return own.length > 0 || answered.some((each) => each.turnId === turnId);
    });
  }

  /** Hands mail to `accept`. A person's message goes as the answer to what its session has asked. */
  async receive(mail: Mail, accept: (mail: Mail) => Promise<void>): Promise<void> {
    const { inbox, steps } = this.#parts;
    const { sessionKey, author } = mail;
    if (mail.kind !== "message" || !author || mail.verbatim || this.of(sessionKey).length === 0) return accept(mail);
    for (const { id } of this.of(sessionKey)) await this.#collect(id);
    await this.#changes.run(sessionKey, async () => {
      const open = this.of(sessionKey);
      // A turn goes on with one run, so another run's question waits for an answer of its own.
      const runId = open.findLast(({ turn }) => turn.runId)?.turn.runId;
      const questions = open.filter(({ turn }) => !turn.runId || turn.runId === runId);
      if (questions.length === 0 || (await inbox.knows(mail))) return accept(mail);
      const answer: Answer = { decision: "reply", by: author };
      for (const asked of questions) {
        this.#endWait(asked);
        await steps.run((feature) => feature.afterAnswer?.(asked, answer));
      }
      await accept({ ...mail, ...this.#linkTo(questions) });
      if (await inbox.knows(mail)) for (const asked of questions) await this.#finish(asked, answer);
    });
  }

  /** Ends a session's questions that fit, and wakes nobody. */
  async close(sessionKey: string, fits: (asked: StandingQuestion) => boolean = () => true): Promise<void> {
    if (!this.of(sessionKey).some(fits)) return;
    await this.#changes.run(sessionKey, async () => {
      for (const asked of this.of(sessionKey).filter(fits)) {
        // First, or a restart would take the lapse for an answer, and start a turn.
        await this.#services.store.questions.remove(asked.id);
        await this.#parts.steps.run((feature) => feature.afterAnswer?.(asked, LAPSED));
        await this.#finish(asked, LAPSED);
        this.#waiters.get(asked.id)?.(LAPSED);
      }
    });
  }

  /** Its session may have moved while the turn that asks was running, or while the worker was away. */
  async #keepPrivate(id: string): Promise<void> {
    const asked = this.#parts.open.get(id);
    if (!asked || isPrivatePlace(asked.place)) return;
    const home = (await this.#services.store.sessions.find(asked.sessionKey))?.privateTo;
    if (home) await this.#move(id, home);
  }

  /** Asks again in `place`, so that nobody outside it can answer, or learns the answer. */
  async #move(id: string, place: Place): Promise<void> {
    const { open } = this.#parts;
    await this.#changes.run(open.get(id)?.sessionKey ?? "", async () => {
      const asked = open.get(id);
      if (!asked || asked.place.channelId === place.channelId) return;
      const moved = { ...asked, place, moves: (asked.moves ?? 0) + 1 };
      // Its turn speaks in the old place.
      this.#endWait(asked);
      const answer: Answer = { decision: "lapsed", hasMoved: true };
      await this.#services.poster.post(`left/${id}/${moved.moves}`, asked.place, { kind: "question", asked, answer });
      await showPlanIn(this.#services, place, asked);
      open.replace(moved);
      await postQuestion(this.#services, moved);
    });
  }

  /** Ends the turn, if it still waits for this question. */
  #endWait({ id, sessionKey, turn }: StandingQuestion): void {
    const { workload } = this.#parts;
    const waiter = this.#waiters.get(id);
    if (!waiter) return;
    this.#waiters.delete(id);
    if (workload.activityOf(sessionKey).turnId === turn.id) workload.abortTurn(sessionKey, ASKING);
    waiter(LAPSED);
  }

  async #collect(id: string): Promise<void> {
    const { open, inbox, steps } = this.#parts;
    const asked = open.get(id);
    if (!asked) return;
    await this.#changes.run(asked.sessionKey, async () => {
      if (!open.get(id)) return;
      const answer = await this.#services.store.questions.findAnswer(id);
      // Bobbin stopped between taking the answer's mail and closing the question.
      const taken = inbox.of(asked.sessionKey).find(({ answers }) => answers?.some((each) => each.questionId === id));
      if (taken)
        return this.#finish(asked, answer ?? (taken.author ? { decision: "reply", by: taken.author } : LAPSED));
      if (!answer) return;

      await steps.run((feature) => feature.afterAnswer?.(asked, answer));
      const waiter = this.#waiters.get(id);
      this.#waiters.delete(id);
      if (!waiter) await inbox.accept(await this.#mailOf(asked, answer));
      await this.#finish(asked, answer).finally(() => waiter?.(answer));
    });
  }

  async #mailOf(asked: StandingQuestion, answer: Answer): Promise<Mail> {
    const { sessions } = this.#services.store;
    // The session may have moved since it asked, even to a private thread.
    const [thread, session] = await Promise.all([sessions.threadOf(asked.sessionKey), sessions.find(asked.sessionKey)]);
    const home = thread && isPrivatePlace(thread) ? thread : (session?.privateTo ?? thread);
    return {
      id: `answer/${asked.id}`,
      sessionKey: asked.sessionKey,
      kind: "message",
      text: answerText(asked.question, answer),
      at: this.#services.clock.now(),
      author: "by" in answer ? answer.by : undefined,
      payer: asked.promptedBy,
      place: asked.turn.place && (home ?? asked.turn.place),
      ...this.#linkTo([asked]),
    };
  }

  /** An answer goes on with the run that asked. */
  #linkTo(questions: StandingQuestion[]): Pick<Mail, "answers" | "runId"> {
    return {
      answers: questions.map(({ id, turn, question }) => ({
        questionId: id,
        turnId: turn.id,
        text: questionText(question),
      })),
      runId: questions.find(({ turn }) => this.#parts.runs.get(turn.runId))?.turn.runId,
    };
  }

  async #finish(asked: StandingQuestion, answer: Answer): Promise<void> {
    const { questions } = this.#services.store;
    this.#parts.open.delete(asked.id);
    if (!(await questions.findAnswer(asked.id))) await questions.saveAnswer(asked.id, answer);
    await postAnswer(this.#services, asked, answer);
  }
}
