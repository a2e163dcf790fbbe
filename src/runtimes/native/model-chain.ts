import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { backoff, sleep } from "../../base/waiting.ts";
import { NO_MODEL } from "../../config/providers.ts";
import { modelsOf } from "../../config/session-settings.ts";
import type { Usage } from "../../domain/usage.ts";
import type { Services } from "../../transport/services.ts";
import { LimitReached } from "../limit-reached.ts";
import type { Turn } from "../runtime.ts";
import type { Model } from "./model.ts";
import { callModel, type ModelRequest } from "./model-call.ts";
import { type FailureKind, ModelError, TRY_LATER } from "./model-error.ts";
import { checkReply, type Reply } from "./reply.ts";

/** How often a model is tried in a row, before the next one is. */
const QUICK_TRIES: Partial<Record<FailureKind, number>> = { busy: 3, broken: 3, empty: 2 };
const FIRST_QUICK_PAUSE = 400;
const LONGEST_QUICK_PAUSE = 2 * SECOND;
const FIRST_WAIT = 5 * SECOND;
const LONGEST_WAIT = MINUTE;

type Work<T> = (model: Model) => Promise<T>;

/** A model whose provider is being waited for. */
interface BusyModel {
  error: ModelError;
  readyAt: number;
}

/** A turn's model and its fallbacks. A turn that has fallen back stays there; the next one starts at the top. */
export class ModelChain {
  #names: string[];
  readonly #services: Services;
  readonly #turn: Turn;
  readonly #open: (name: string) => Promise<Model>;

  constructor(services: Services, turn: Turn, open: (name: string) => Promise<Model>) {
    this.#names = [...new Set(modelsOf(services.settings, turn.session))];
    this.#services = services;
    this.#turn = turn;
    this.#open = open;
  }

  /**
   * Runs `work`, which must be safe to repeat, with the first model for which it does not fail. Once all have failed,
   * it waits for those that are only busy, for up to `models.retryMinutes`. A longer pause that a provider asks
   * for parks the turn, and so does spent credit.
   */
  async use<T>(work: Work<T>): Promise<T> {
    const { clock, settings } = this.#services;
    const busy = new Map<string, BusyModel>();
    let failure: ModelError | undefined;
    let giveUpAt: number | undefined;
    for (let round = 0; ; round++) {
      for (const name of this.#names.filter((each) => (busy.get(each)?.readyAt ?? 0) <= clock.monotonic())) {
        try {
          const result = await this.#tryQuickly(name, work, round === 0);
          this.#names = [...new Set([name, ...this.#names])];
          return result;
        } catch (error) {
          if (!(error instanceof ModelError)) throw error;
          if (round === 0) await this.#tellOfFallback(name, error);
          // Of the causes, spent credit is the one that can be mended without losing the turn.
          if (failure?.kind !== "credit") failure = error;
          giveUpAt ??= clock.monotonic() + settings.config.models.retryMinutes * MINUTE;
          busy.delete(name);
          if (error.kind === "busy") busy.set(name, { error, readyAt: this.#nextTryAt(error, round, giveUpAt) });
          else this.#names = this.#names.filter((other) => other !== name);
        }
      }
      const [soonest] = [...busy.values()].sort((a, b) => a.readyAt - b.readyAt);
      if (!soonest && failure?.kind === "credit") throw new LimitReached({ text: failure.message, isCredit: true });
      if (!soonest || giveUpAt === undefined) throw failure ?? new Refusal(NO_MODEL);
      await this.#waitFor(soonest, giveUpAt, round === 0);
    }
  }

  /** One usable reply, paid for. An `answer` streams into the thread, and measures the session's context. */
  async call(model: Model, request: ModelRequest, purpose: "answer" | "summary"): Promise<Reply> {
    const turn = this.#turn;
    const isAnswer = purpose === "answer";
    let unreported: Usage | undefined;
    await turn.beforeModelCall();
    try {
      const reply = await callModel(model, request, {
        clock: this.#services.clock,
        signal: turn.signal,
        onText: isAnswer ? (delta) => turn.emit({ type: "text", delta }) : undefined,
        onUnreported: (usage) => {
          unreported = usage;
        },
      });
      const { input, output } = reply.usage;
      const context = { used: input + output, window: model.window, input };
      await turn.charge(reply.usage, isAnswer ? context : undefined);
      checkReply(reply, model);
      return reply;
    } catch (error) {
      if (error instanceof ModelError) turn.emit({ type: "retract" });
      if (unreported && !(error instanceof ShuttingDown)) await turn.charge(unreported);
      throw error;
    }
  }

  async #tryQuickly<T>(name: string, work: Work<T>, retriesBusy: boolean): Promise<T> {
    const { clock, log } = this.#services;
    const model = await this.#open(name).catch((error: unknown) => {
      throw error instanceof Refusal ? new ModelError("lasting", error.message) : error;
    });
    for (let tries = 1; ; tries++) {
      try {
        return await work(model);
      } catch (error) {
        if (!(error instanceof ModelError) || tries >= (QUICK_TRIES[error.kind] ?? 1)) throw error;
        if (error.kind === "busy" && (!retriesBusy || error.retryAfterMs > LONGEST_QUICK_PAUSE)) throw error;
        log.warn({ err: error }, "Asking the model again.");
        const pause = backoff(tries - 1, FIRST_QUICK_PAUSE, LONGEST_QUICK_PAUSE);
        await sleep(clock, Math.max(error.retryAfterMs, pause), this.#turn.signal);
      }
    }
  }

  /** The provider's own hint wins. Without one, the last try falls on the deadline. */
  #nextTryAt({ retryAfterMs }: ModelError, round: number, giveUpAt: number): number {
    const now = this.#services.clock.monotonic();
    if (retryAfterMs > 0) return now + Math.max(retryAfterMs, LONGEST_QUICK_PAUSE);
    return Math.min(now + backoff(round, FIRST_WAIT, LONGEST_WAIT), giveUpAt);
  }

  async #waitFor({ error, readyAt }: BusyModel, giveUpAt: number, isFirstWait: boolean): Promise<void> {
    const { clock, log, settings } = this.#services;
    const turn = this.#turn;
    const limit = formatDuration(settings.config.models.retryMinutes * MINUTE);
    if (readyAt > giveUpAt && error.retryAfterMs > LONGEST_WAIT)
      throw new LimitReached({ text: error.message, resetsAt: clock.now() + readyAt - clock.monotonic() });
    if (readyAt > giveUpAt || clock.monotonic() >= giveUpAt) {
      const waited = isFirstWait ? "" : `Bobbin waits up to ${limit} (\`models.retryMinutes\`). `;
      const asked =
        error.retryAfterMs > 0 ? `Its provider asks for a pause of ${formatDuration(error.retryAfterMs)}. ` : "";
      throw new Refusal(`${error.message} ${asked}${waited}${TRY_LATER}`);
    }
    log.warn({ err: error }, "Waiting for a model's provider.");
    if (isFirstWait && turn.place) await turn.notify(`${error.message} Waiting for its provider, for up to ${limit}.`);
    await turn.waitingFor("waiting-for-model", sleep(clock, readyAt - clock.monotonic(), turn.signal));
  }

  async #tellOfFallback(failed: string, error: ModelError): Promise<void> {
    const next = this.#names[this.#names.indexOf(failed) + 1];
    if (!next) return;
    this.#services.log.warn({ err: error }, "Falling back to another model.");
    if (this.#turn.place) await this.#turn.notify(`${quote(failed)} failed, so ${quote(next)} takes this turn.`);
  }
}
