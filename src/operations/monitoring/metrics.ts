import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../../base/clock.ts";
import { STATE_WORDS } from "../../domain/activity.ts";
import type { LifecycleEvent } from "../../domain/lifecycle.ts";
import { wordFor } from "../../domain/run.ts";
import type { Services } from "../../transport/services.ts";
import { activityEverywhere } from "../../transport/workers.ts";
import { tryReading } from "./server.ts";

type Description = { name: string; help: string; labelNames: string[]; registers: Registry[] };

export interface Metrics {
  countRefusal(httpStatus: number): void;
  /** In Prometheus's text format. */
  text(): Promise<string>;
}

/** Counts what every worker tells on the bus. A label is always one of a few fixed words. */
export function createMetrics(services: Services): Metrics {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]): Description => ({
    name: `bobbin_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const turns = new Counter(named("turns_total", "Turns that have ended.", "status"));
  const buckets = [1, 3, 10, 30, 60, 180, 600, 1800, 3600];
  const turnTime = new Histogram({ ...named("turn_duration_seconds", "How long turns took."), buckets });
  const tokens = new Counter(named("tokens_total", "Tokens. The cached ones are part of the input.", "kind"));
  const cost = new Counter(named("cost_usd_total", "The cost of what has a known price."));
  const refusals = new Counter(named("discord_refusals_total", "Requests that Discord refused.", "status"));
  const sessions = new Gauge(named("busy_sessions", "Sessions that have work.", "state"));
  const queueDepth = new Gauge(named("queue_depth", "Messages and tasks that are not yet answered."));
  const unsent = new Gauge(named("unsent_posts", "Posts that are not yet in Discord."));
  const workers = new Gauge(named("workers", "Workers that are running."));

  function count(event: LifecycleEvent): void {
    if (event.type === "turn-ended") {
      turns.inc({ status: wordFor(event.ending) });
      turnTime.observe(Math.max(0, event.elapsedMs) / SECOND);
    } else if (event.type === "charged") {
      for (const kind of ["input", "output", "cached"] as const) tokens.inc({ kind }, Math.max(0, event.usage[kind]));
      cost.inc(Math.max(0, event.usage.usd));
    }
  }

  async function measure(): Promise<void> {
    const activity = [...(await activityEverywhere(services)).values()];
    for (const state of Object.keys(STATE_WORDS)) {
      sessions.set({ state }, activity.filter((each) => each.state === state).length);
    }
    queueDepth.set(activity.reduce((sum, { mail }) => sum + mail, 0));
    unsent.set((await services.store.outbox.list()).length);
    workers.set((await services.liveWorkers()).length);
  }

  services.bus.subscribe("lifecycle", count);
  return {
    countRefusal: (status) => refusals.inc({ status }),
    async text() {
      await tryReading(services, measure);
      return registry.metrics();
    },
  };
}
