import { type Cancel, SECOND } from "../../base/clock.ts";
import { head, oneLine } from "../../base/text.ts";
import type { ActivityState } from "../../domain/activity.ts";
import type { PlanStep, ToolView, TurnView } from "../../domain/post.ts";
import { mayBecomeSilent } from "../../domain/silence.ts";
import type { TurnEvent } from "../../runtimes/runtime.ts";
import type { Services } from "../../transport/services.ts";

/** Also the wait before the first view, so that a quick answer costs Discord one request. */
const CHANGE_INTERVAL = 300;
/** Views keep coming while nothing changes, which keeps typing alive. When they cease, so does typing. */
const QUIET_INTERVAL = SECOND;
const PROGRESS_AFTER = SECOND;
/** A longer answer is posted as a file, so no more of it would show. */
const STREAMED_CHARS = 12_000;
const TOOLS_SHOWN = 4;
const PLAN_STEPS_KEPT = 50;

type Heading = Pick<TurnView, "turnId" | "sessionKey" | "place" | "guest">;

/** Combines a turn's events into views, and publishes them at a limited rate. */
export class LiveView {
  state: ActivityState = "working";
  toolCount = 0;
  readonly #services: Services;
  readonly #draft: () => { slot: string; text: string };
  readonly #tools = new Map<string, ToolView>();
  #plan: PlanStep[] = [];
  #heading?: Heading;
  #startedAt = 0;
  #publishedAt = 0;
  #timer?: { at: number; cancel: Cancel };
  #showsProgress = false;

  constructor(services: Services, draft: () => { slot: string; text: string }) {
    this.#services = services;
    this.#draft = draft;
  }

  start(heading: Heading, startedAt: number): void {
    this.#heading = heading;
    const { clock } = this.#services;
    this.#publishedAt = clock.monotonic();
    // The turn may have begun before a restart, so its start is a time of day.
    this.#startedAt = this.#publishedAt - Math.max(0, clock.now() - startedAt);
    this.changed();
  }

  apply(event: TurnEvent): void {
    if (event.type === "plan") {
      this.#plan = event.steps.slice(0, PLAN_STEPS_KEPT).map((step) => ({ ...step, text: this.#line(step.text) }));
    } else if (event.type === "tool") {
      if (!this.#tools.has(event.id)) this.toolCount++;
      this.#tools.set(event.id, { id: event.id, title: this.#line(event.title), status: event.status });
    }
    this.changed();
  }

  changed(): void {
    this.#publishIn(CHANGE_INTERVAL);
  }

  close(): void {
    this.#heading = undefined;
    this.#timer?.cancel();
  }

  #line(text: string): string {
    return oneLine(this.#services.settings.secrets.hide(text), 120);
  }

  #publishIn(interval: number): void {
    const at = this.#publishedAt + interval;
    if (!this.#heading || at >= (this.#timer?.at ?? Number.POSITIVE_INFINITY)) return;
    this.#timer?.cancel();
    const { clock } = this.#services;
    this.#timer = { at, cancel: clock.after(at - clock.monotonic(), () => this.#publish()) };
  }

  #publish(): void {
    const { bus, clock, settings } = this.#services;
    if (!this.#heading) return;
    this.#timer = undefined;
    this.#publishedAt = clock.monotonic();
    const elapsedMs = this.#publishedAt - this.#startedAt;
    const { slot, text } = this.#draft();
    const showsText = this.#heading.guest === undefined && !mayBecomeSilent(text);
    const hasNews = this.#tools.size > 0 || this.#plan.length > 0 || this.state !== "working";
    // Begun while the answer streams, it would end up below the answer.
    this.#showsProgress ||= hasNews && !showsText && elapsedMs >= PROGRESS_AFTER;
    bus.publish("view", {
      ...this.#heading,
      state: this.state,
      elapsedMs,
      slot,
      text: showsText ? settings.secrets.hideUnfinished(head(text, STREAMED_CHARS)) : "",
      showsProgress: this.#showsProgress,
      tools: [...this.#tools.values()].slice(-TOOLS_SHOWN),
      plan: this.#plan,
    });
    this.#publishIn(QUIET_INTERVAL);
  }
}
