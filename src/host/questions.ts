import { MINUTE } from "../base/clock.ts";
import { throwIfShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { deferred } from "../base/waiting.ts";
import type { Place } from "../domain/place.ts";
import { type Answer, type AskedQuestion, isStanding } from "../domain/question.ts";
import type { Services, WorkerServices } from "../transport/services.ts";
import type { Steps } from "./lifecycle/steps.ts";

export const ANSWER_WITHIN = 30 * MINUTE;

/** Stored before it is signalled, so that an answer outlives a crash and waits for an absent worker. */
export async function giveAnswer({ store, bus }: Services, questionId: string, answer: Answer): Promise<void> {
  await store.questions.saveAnswer(questionId, answer);
  bus.publish("answered", { questionId });
}

export async function postQuestion({ store, poster, bus }: Services, asked: AskedQuestion): Promise<void> {
  await store.questions.save(asked);
  await poster.post(`ask/${asked.id}${asked.moves ? `/${asked.moves}` : ""}`, asked.place, { kind: "question", asked });
  bus.publish("lifecycle", { type: "question-asked", sessionKey: asked.sessionKey, questionId: asked.id });
}

/** A plan's button comes without its text, so a new place is shown that first. */
export async function showPlanIn(
  { poster }: Pick<Services, "poster">,
  place: Place,
  { id, question }: AskedQuestion,
): Promise<void> {
  if (question.kind === "plan")
    await poster.post(`plan/${id}/${place.channelId}`, place, { kind: "text", text: question.text });
}

/** The last step in a question's life. */
export async function postAnswer(
  { store, poster, bus }: Services,
  asked: AskedQuestion,
  answer: Answer,
): Promise<void> {
  const { id: questionId, sessionKey, place } = asked;
  await poster.post(`answer/${questionId}`, place, { kind: "question", asked, answer });
  await store.questions.remove(questionId);
  bus.publish("lifecycle", { type: "question-answered", sessionKey, questionId, decision: answer.decision });
}

/** The asking end of approvals, which last no longer than their turn, or `ANSWER_WITHIN`. */
export class Questions {
  readonly #waiters = new Map<string, (answer: Answer) => void>();
  /** Open when the last process ended, and not yet asked again. */
  readonly #inherited = new Map<string, AskedQuestion>();
  readonly #services: WorkerServices;
  readonly #steps: Steps;

  constructor(services: WorkerServices, steps: Steps) {
    this.#services = services;
    this.#steps = steps;
    const collect = (id: string): void => inBackground(services.log, "reading an answer", this.#collect(id));
    services.bus.subscribe("answered", ({ questionId }) => collect(questionId));
    services.bus.subscribe("reconnected", () => {
      for (const id of this.#waiters.keys()) collect(id);
    });
  }

  async load(): Promise<void> {
    const { store, worker } = this.#services;
    for (const asked of await store.questions.listOpen())
      if (asked.worker === worker && !isStanding(asked)) this.#inherited.set(asked.id, asked);
  }

  async ask(fresh: AskedQuestion, signal: AbortSignal): Promise<Answer> {
    const { store } = this.#services;
    const asked = this.#inherited.get(fresh.id) ?? fresh;
    this.#inherited.delete(asked.id);
    let answer = await store.questions.findAnswer(asked.id);
    if (!answer) {
      await postQuestion(this.#services, asked);
      answer = await this.#wait(asked, signal);
    }
    throwIfShuttingDown(signal);
    await this.#close(asked, answer);
    return answer;
  }

  /** Marks as lapsed the inherited questions that nobody will ask again. */
  async lapse(isOver: (sessionKey: string) => boolean): Promise<void> {
    for (const asked of this.#inherited.values()) {
      if (!isOver(asked.sessionKey)) continue;
      this.#inherited.delete(asked.id);
      await this.#close(asked, { decision: "lapsed" });
    }
  }

  async #wait({ id, askedAt }: AskedQuestion, signal: AbortSignal): Promise<Answer> {
    const { promise, resolve } = deferred<Answer>();
    const lapse = (): void => resolve({ decision: "lapsed" });
    const cancel = this.#services.clock.at(askedAt + ANSWER_WITHIN, () => resolve({ decision: "timeout" }));
    this.#waiters.set(id, resolve);
    signal.addEventListener("abort", lapse);
    try {
      if (signal.aborted) lapse();
      await this.#collect(id);
      return await promise;
    } finally {
      cancel();
      this.#waiters.delete(id);
      signal.removeEventListener("abort", lapse);
    }
  }

  async #collect(id: string): Promise<void> {
    const answer = this.#waiters.has(id) && (await this.#services.store.questions.findAnswer(id));
    if (answer) this.#waiters.get(id)?.(answer);
  }

  async #close(asked: AskedQuestion, answer: Answer): Promise<void> {
    const { store } = this.#services;
    // Somebody may have answered just before the question lapsed.
    const given = "by" in answer ? answer : ((await store.questions.findAnswer(asked.id)) ?? answer);
    await this.#steps.run((feature) => feature.afterAnswer?.(asked, given));
    if (!("by" in answer)) await store.questions.saveAnswer(asked.id, answer);
    await postAnswer(this.#services, asked, answer);
  }
}
