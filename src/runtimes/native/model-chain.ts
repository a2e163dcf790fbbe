import { NO_MODEL } from "../../config/providers.ts";
import { Refusal, ShuttingDown } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { modelsOf } from "../../sessions/session.ts";
import type { ActiveTurn } from "../../sessions/turn/active-turn.ts";
import { quote } from "../../text.ts";
import { SECOND } from "../../time/clock.ts";
import { backoff, sleep } from "../../time/waiting.ts";
import type { Model } from "./model.ts";
import { callModel, estimateUsage, type ModelRequest, type Reply } from "./model-call.ts";
import { ModelError } from "./model-error.ts";

const ATTEMPTS = 3;
const FIRST_RETRY = 400;
const LONGEST_RETRY = 30 * SECOND;

/** A turn's model and its fallbacks. A turn that has fallen back stays there; the next one starts at the top. */
export class ModelChain {
  readonly #names: string[];
  readonly #services: Services;
  readonly #turn: ActiveTurn;
  readonly #open: (name: string) => Promise<Model>;

  constructor(services: Services, turn: ActiveTurn, open: (name: string) => Promise<Model>) {
    this.#names = [...modelsOf(services.settings, turn.session)];
    this.#services = services;
    this.#turn = turn;
    this.#open = open;
  }

  /** Runs `work` with the first model for which it does not fail. */
  async use<T>(work: (model: Model) => Promise<T>): Promise<T> {
    for (;;) {
      const [name, next] = this.#names;
      if (!name) throw new Refusal(NO_MODEL);
      let model: Model | undefined;
      try {
        model = await this.#open(name);
        return await work(model);
      } catch (error) {
        const isModelsFault = error instanceof ModelError || (error instanceof Refusal && !model);
        if (!next || !isModelsFault) throw error;
        this.#services.log.warn({ err: error }, "Falling back to another model.");
        if (this.#turn.place) await this.#turn.notify(`${quote(name)} failed, so ${quote(next)} takes this turn.`);
        this.#names.shift();
      }
    }
  }

  /** One reply, paid for. A passing failure is tried again; with `streams`, the text shows as it comes. */
  async call(model: Model, request: ModelRequest, streams: boolean): Promise<Reply> {
    const { clock, log } = this.#services;
    const turn = this.#turn;
    for (let attempt = 0; ; attempt++) {
      await turn.checkBudget();
      try {
        const reply = await this.#callOnce(model, request, streams);
        await turn.charge(reply.usage, { used: reply.usage.input + reply.usage.output, window: model.window });
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        turn.emit({ type: "retract" });
        if (error.kind !== "passing" || attempt + 1 >= ATTEMPTS || error.retryAfterMs > LONGEST_RETRY) throw error;
        log.warn({ err: error }, "Asking the model again.");
        await sleep(clock, Math.max(error.retryAfterMs, backoff(attempt, FIRST_RETRY, LONGEST_RETRY)), turn.signal);
      }
    }
  }

  /** A provider bills a reply that was stopped or cut, but reports nothing of it, so that is charged by estimate. */
  async #callOnce(model: Model, request: ModelRequest, streams: boolean): Promise<Reply> {
    const turn = this.#turn;
    const { signal } = turn;
    signal.throwIfAborted();
    let written = 0;
    const onText = (delta: string): void => {
      written += delta.length;
      if (streams) turn.emit({ type: "text", delta });
    };
    try {
      return await callModel(model, request, { clock: this.#services.clock, signal, onText });
    } catch (error) {
      const isBilled = written > 0 || signal.aborted;
      if (isBilled && !(error instanceof ShuttingDown)) await turn.charge(estimateUsage(model, request, written));
      throw error;
    }
  }
}
