import { Deadlines } from "../../base/deadlines.ts";
import { formatDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import type { Binding, TimerName, Timers } from "../../domain/binding.ts";
import type { Place } from "../../domain/place.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { SessionsRepository } from "../../store/repositories/sessions.ts";
import type { Services } from "../../transport/services.ts";
import { defaultsIdOf, resolveTimer, type TimerScope, type TimerValue } from "./timers.ts";

export interface Expiry {
  at: number;
  timer: TimerName;
  ms: number;
}

/** What bindings need to know of sessions. */
interface SessionLookup {
  records: SessionsRepository;
  mayBeBusy(session: Pick<Session, "key" | "worker">): Promise<boolean>;
  isKeptWaiting(key: string): Promise<boolean>;
}

/** Binds threads to sessions, one to one, and unbinds them at their deadlines. */
export class BindingManager {
  /** Stopped while Discord is out of reach: a message that was sent in time may still be on its way. */
  readonly expiries: Deadlines;
  /** A feature adds a test for sessions that wait on the outside world, and so are not idle. */
  readonly waitTests: ((session: Session) => Promise<boolean>)[] = [];
  readonly #byThread = new Map<string, Binding>();
  readonly #bySession = new Map<string, Binding>();
  readonly #defaults = new Map<string, Timers>();
  /** One lock for every change, as a move touches two threads and two sessions. */
  readonly #changes = new KeyedMutex();
  readonly #services: Services;
  readonly #sessions: SessionLookup;

  constructor(services: Services, sessions: SessionLookup, channelLocks: KeyedMutex) {
    this.#services = services;
    this.#sessions = sessions;
    this.expiries = new Deadlines(services.clock, (threadId) => {
      // The thread's lock puts this behind the messages that were sent in time, and are still being read.
      const check = channelLocks.run(threadId, () => this.#unlessExpired(threadId, services.clock.now()));
      inBackground(services.log, "expiring a binding", check);
    });
    services.reloader.on("reloaded", () => {
      for (const binding of this.all()) this.#arm(binding);
    });
  }

  async load(): Promise<void> {
    const { store } = this.#services;
    for (const [id, timers] of await store.bindings.listDefaultTimers()) this.#defaults.set(id, timers);
    for (const binding of await store.bindings.list()) this.#remember(binding);
  }

  at(threadId: string): Binding | undefined {
    return this.#byThread.get(threadId);
  }

  of(sessionKey: string): Binding | undefined {
    return this.#bySession.get(sessionKey);
  }

  all(): IterableIterator<Binding> {
    return this.#byThread.values();
  }

  requireEnabled(): void {
    if (this.#services.settings.config.channels.discord.threadBindings.enabled) return;
    throw new Refusal("Thread bindings are off. Set `channels.discord.threadBindings.enabled` to true.");
  }

  /** Moves the session here, and unbinds whatever was here. */
  bind(session: Session, place: Place, boundBy: string, since?: number): Promise<Binding> {
    const { clock, poster } = this.#services;
    this.requireEnabled();
    return this.#changes.run("", async () => {
      const now = clock.now();
      const occupant = this.at(place.channelId);
      if (occupant?.sessionKey === session.key) return occupant;
      if (occupant) await this.#displace(occupant);
      const left = this.of(session.key);
      const binding = {
        sessionKey: session.key,
        worker: session.worker,
        confinement: session.confinement,
        owner: session.startedBy,
        place,
        boundBy,
        boundAt: now,
        since,
        activeAt: now,
        timers: {},
      };
      await this.#save(binding);
      if (left) {
        this.#forgetThread(left);
        const text = "This session has moved to another thread. Messages here no longer reach it.";
        await poster.post(`moved/${left.place.channelId}/${now}`, left.place, { kind: "notice", text });
      }
      return binding;
    });
  }

  unbind(threadId: string): Promise<void> {
    return this.#changes.run("", async () => {
      const binding = this.at(threadId);
      if (binding) await this.#remove(binding);
    });
  }

  /** For `mode: run`, whose session keeps its thread no longer than its run. */
  releaseAfterRun(cause: string, threadId: string, sessionKey: string): Promise<void> {
    return this.#changes.run("", async () => {
      const binding = this.at(threadId);
      if (binding?.sessionKey === sessionKey)
        await this.#unbindWithNotice(binding, `${cause}/notice`, "its run is over (`mode: run`)");
    });
  }

  /** The binding that a message sent at `time` belongs to. One whose deadline had passed by then expires here. */
  async route(threadId: string, time: number): Promise<Binding | undefined> {
    return time <= (this.at(threadId)?.since ?? 0) ? undefined : this.#unlessExpired(threadId, time);
  }

  async #unlessExpired(threadId: string, time: number): Promise<Binding | undefined> {
    const binding = this.at(threadId);
    if (!binding) return undefined;
    const known = this.#expiryOf(binding);
    if (!known || time < known.at) return this.#arm(binding);

    const activeAt = known.timer === "idle" ? await this.#lastActivityOf(binding) : binding.activeAt;
    const hasMaxAge = this.timer("max-age", binding.place).ms > 0;
    const isKeptWaiting = hasMaxAge && (await this.#sessions.isKeptWaiting(binding.sessionKey));
    return this.#changes.run("", async () => {
      const latest = this.at(threadId);
      if (latest?.sessionKey !== binding.sessionKey) return latest;
      const now = this.#services.clock.now();
      const renewed = isKeptWaiting && { agesFrom: now, activeAt: now };
      const updated = { ...latest, activeAt: Math.max(latest.activeAt, activeAt), ...renewed };
      const expiry = this.#expiryOf(updated);
      if (!expiry || time < expiry.at) return this.#save(updated);
      await this.#expire(updated, expiry);
      return undefined;
    });
  }

  /** For a message that starts no turn. A turn counts as activity by itself, with no write on its way. */
  touch(threadId: string, time: number): Promise<void> {
    return this.#update(threadId, ({ activeAt }) => ({ activeAt: Math.max(activeAt, time) }));
  }

  setOwner(threadId: string, owner: string): Promise<void> {
    return this.#update(threadId, () => ({ owner }));
  }

  /** With `from`, as seen from that level: what a thread would inherit, say. */
  timer(name: TimerName, place: Place, from: TimerScope = "thread"): TimerValue {
    return resolveTimer(this.#services.settings.config, name, {
      thread: from === "thread" ? this.at(place.channelId)?.timers : undefined,
      channel: from === "server" ? undefined : this.#defaults.get(defaultsIdOf("channel", place)),
      server: this.#defaults.get(defaultsIdOf("server", place)),
    });
  }

  /** With no `ms`, removes the override. */
  async setTimer(name: TimerName, scope: TimerScope, place: Place, ms: number | undefined): Promise<void> {
    if (scope === "thread")
      return this.#update(place.channelId, ({ timers }) => ({ timers: { ...timers, [name]: ms } }));
    await this.#changes.run("", async () => {
      const id = defaultsIdOf(scope, place);
      const timers = { ...this.#defaults.get(id), [name]: ms };
      await this.#services.store.bindings.saveDefaultTimers(id, timers);
      this.#defaults.set(id, timers);
      for (const binding of this.all()) this.#arm(binding);
    });
  }

  async nextExpiry(binding: Binding): Promise<Expiry | undefined> {
    return this.#expiryOf({ ...binding, activeAt: await this.#lastActivityOf(binding) });
  }

  /** A session that is at work or waits, or whose worker cannot be asked, is active now. */
  async #lastActivityOf({ sessionKey, worker, activeAt }: Binding): Promise<number> {
    if (await this.#sessions.mayBeBusy({ key: sessionKey, worker })) return this.#services.clock.now();
    const session = await this.#sessions.records.find(sessionKey);
    for (const waits of this.waitTests) if (session && (await waits(session))) return this.#services.clock.now();
    return Math.max(activeAt, session?.lastTurnAt ?? 0);
  }

  #expiryOf(binding: Binding): Expiry | undefined {
    const starts = [
      ["max-age", binding.agesFrom ?? binding.boundAt],
      ["idle", binding.activeAt],
    ] as const;
    const expiries = starts.map(([timer, since]): Expiry => {
      const ms = binding.timers[timer] ?? this.timer(timer, binding.place, "channel").ms;
      return { timer, ms, at: since + ms };
    });
    return expiries.filter(({ ms }) => ms > 0).sort((a, b) => a.at - b.at)[0];
  }

  #expire(binding: Binding, { timer, ms }: Expiry): Promise<void> {
    const why =
      timer === "idle" ? `it was idle for ${formatDuration(ms)}` : `it reached its max-age of ${formatDuration(ms)}`;
    return this.#unbindWithNotice(binding, `expired/${binding.place.channelId}/${binding.boundAt}`, why);
  }

  /** The notice is stored first, under an id that a second attempt repeats, so it is posted once. */
  async #unbindWithNotice(binding: Binding, noticeId: string, why: string): Promise<void> {
    const { sessionKey, place } = binding;
    await this.#services.poster.post(noticeId, place, {
      kind: "notice",
      text: `This ${place.guildId ? "thread" : "DM"} is unbound: ${why}. Messages here no longer reach the session, which is kept.`,
      offer: { action: "resume", sessionKey },
    });
    await this.#remove(binding);
  }

  async #displace(binding: Binding): Promise<void> {
    const { sessionKey, place, boundAt } = binding;
    const session = await this.#sessions.records.find(sessionKey);
    if (session) {
      const back = `\`/focus target:${sessionIdOf(sessionKey).slice(0, 8)}\``;
      const text = `${quote(nameOf(session))} has left this ${place.guildId ? "thread" : "DM"}, and is kept. ${back} brings it back.`;
      await this.#services.poster.post(`displaced/${place.channelId}/${boundAt}`, place, { kind: "notice", text });
    }
    await this.#remove(binding);
  }

  #update(threadId: string, change: (binding: Binding) => Partial<Binding>): Promise<void> {
    return this.#changes.run("", async () => {
      const binding = this.at(threadId);
      if (binding) await this.#save({ ...binding, ...change(binding) });
    });
  }

  async #save(binding: Binding): Promise<Binding> {
    await this.#services.store.bindings.save(binding);
    return this.#remember(binding);
  }

  async #remove(binding: Binding): Promise<void> {
    const { store, bus, clock } = this.#services;
    const { sessionKey: key, worker } = binding;
    await store.resting.save({ ...(await store.resting.find(key)), key, worker, since: clock.now() });
    await store.bindings.remove(binding);
    this.#bySession.delete(key);
    this.#forgetThread(binding);
    bus.publish("unbound", { key, worker });
  }

  #remember(binding: Binding): Binding {
    this.#byThread.set(binding.place.channelId, binding);
    this.#bySession.set(binding.sessionKey, binding);
    return this.#arm(binding);
  }

  #forgetThread({ place }: Binding): void {
    this.#byThread.delete(place.channelId);
    this.expiries.delete(place.channelId);
  }

  #arm(binding: Binding): Binding {
    const expiry = this.#expiryOf(binding);
    if (expiry) this.expiries.set(binding.place.channelId, expiry.at);
    else this.expiries.delete(binding.place.channelId);
    return binding;
  }
}
