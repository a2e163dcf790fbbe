import { Deadlines } from "../../base/deadlines.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { byQueueOrder } from "../../domain/line.ts";
import type { Session } from "../../domain/session.ts";
import {
  afterRefusal,
  isDue,
  isOver,
  type LimitReport,
  type UsageLimit,
  type Waiter,
  waitFor,
} from "../../domain/usage-limit.ts";
import type { Wait } from "../../domain/wait.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { postCard } from "../../transport/cards.ts";
import { loginOf } from "./login.ts";
import { noticeOf, pastNoticeOf } from "./notice.ts";

/**
 * This worker's logins that are at a limit, each with its line of sessions. When its time comes, only the first in
 * line is let through. It leaves the line at once if the limit is known to be over, and else when its work gets through.
 */
export class UsageLimits {
  readonly #limits = new Map<string, UsageLimit>();
  readonly #changes = new KeyedMutex();
  readonly #timers: Deadlines;
  readonly #host: HostContext;

  constructor(host: HostContext) {
    this.#host = host;
    this.#timers = new Deadlines(host.clock, () => host.workload.wake());
  }

  /** While it is false, a turn costs nothing here. */
  get hasAny(): boolean {
    return this.#limits.size > 0;
  }

  async start(): Promise<void> {
    const { store, worker, inbox, workload, clock, log } = this.#host;
    for (const limit of await store.usageLimits.list()) {
      if (limit.worker !== worker) continue;
      await this.#save({
        ...limit,
        waiters: limit.waiters.filter(({ sessionKey }) => inbox.of(sessionKey).length > 0),
      });
    }
    inbox.on("finished", (key) => {
      if (this.#lineOf(key) && inbox.of(key).length === 0)
        inBackground(log, "ending a wait for a usage limit", this.leave(key));
    });
    // The first in line may have turned out to wait for something else.
    workload.on("waits", (key) => {
      const limit = this.#lineOf(key);
      if (limit && isDue(limit, clock.now())) workload.wake();
    });
    this.#timers.start();
  }

  stop(): void {
    this.#timers.stop();
  }

  /** The limit for which the session's login is sure to refuse now. */
  inForceFor(session: Session): UsageLimit | undefined {
    const limit = this.hasAny ? this.#limits.get(this.#identityOf(session).id) : undefined;
    return limit && !isDue(limit, this.#host.clock.now()) ? limit : undefined;
  }

  /** Puts the session in line if its login is at a limit. */
  async waitsOf(session: Session): Promise<Wait[]> {
    const { workload, clock } = this.#host;
    const { id } = this.#identityOf(session);
    // It has been given another model or agent.
    if ((this.#lineOf(session.key)?.id ?? id) !== id) await this.leave(session.key);
    return this.#change(async () => {
      const known = this.#limits.get(id);
      if (!known) return [];
      if (this.#isStale(known)) return this.#remove(id).then(() => []);
      // Its line may only hold spawns that are queued. A wait, however short, would hand them this one's place.
      if (isOver(known, clock.now()) && !this.#lineOf(session.key)) return [];
      const limit = await this.#join(known, session);
      const first = limit.waiters.find(
        ({ sessionKey }) =>
          sessionKey === session.key || (workload.waitsOf(sessionKey) ?? []).every(({ on }) => on === "limit"),
      );
      return isDue(limit, clock.now()) && first?.sessionKey === session.key ? [] : [waitFor(limit)];
    });
  }

  noteRefusal(session: Session, report: LimitReport): Promise<void> {
    return this.#change(async () => {
      const identity = this.#identityOf(session);
      const known = this.#limits.get(identity.id);
      const before = known && !this.#isStale(known) ? known : undefined;
      const refused = afterRefusal(before, identity, report, this.#host.clock.now());
      if (refused === before) return void (await this.#join(before, session));
      // It was at work already, so it goes before those that have yet to begin.
      const waiter = this.#lineOf(session.key) ? undefined : await this.#waiterOf(session);
      const limit = { ...refused, waiters: [...(waiter ? [waiter] : []), ...refused.waiters] };
      await this.#save(limit);
      if (before && before.since !== limit.since) await this.#closeNotices(before, before.waiters);
      await this.#tell(limit, limit.waiters);
      this.#host.workload.wake();
    });
  }

  /** The session's turn begins. Where the limit is known to be over, the next in line may follow. */
  async noteStart(key: string): Promise<void> {
    const limit = this.#lineOf(key);
    if (limit && isOver(limit, this.#host.clock.now())) await this.leave(key);
  }

  /** Its work has got through. If it was trying for the others, the limit is over. */
  async noteSuccess(key: string): Promise<void> {
    if (!this.#lineOf(key)) return;
    await this.#change(async () => {
      const [limit, now] = [this.#lineOf(key), this.#host.clock.now()];
      if (limit && isDue(limit, now)) await this.#save({ ...limit, resetsAt: now });
    });
    await this.leave(key);
  }

  tryAgain(session: Session): Promise<boolean> {
    return this.#change(async () => {
      const limit = this.#limits.get(this.#identityOf(session).id);
      if (limit) await this.#save({ ...limit, tryAt: this.#host.clock.now() });
      return Boolean(limit?.waiters.length);
    });
  }

  leave(key: string): Promise<void> {
    return this.#change(async () => {
      const limit = this.#lineOf(key);
      if (!limit) return;
      const waiters = limit.waiters.filter(({ sessionKey }) => sessionKey !== key);
      const left = limit.waiters.filter(
        ({ place }) => !waiters.some((each) => each.place.channelId === place.channelId),
      );
      await this.#closeNotices(limit, left);
      await this.#save({ ...limit, waiters });
    });
  }

  async #join(limit: UsageLimit, session: Session): Promise<UsageLimit> {
    const waiter = this.#lineOf(session.key) ? undefined : await this.#waiterOf(session);
    if (!waiter) return limit;
    const joined = { ...limit, waiters: this.#inQueueOrder([...limit.waiters, waiter]) };
    await this.#save(joined);
    if (!isDue(limit, this.#host.clock.now())) await this.#tell(joined, [waiter]);
    return joined;
  }

  /** Whoever is let through first takes the free place in its person's queue, so both must agree on the order. */
  #inQueueOrder(waiters: Waiter[]): Waiter[] {
    return waiters
      .map((waiter) => ({ waiter, activity: this.#host.workload.activityOf(waiter.sessionKey) }))
      .sort((a, b) => byQueueOrder(a.activity, b.activity))
      .map(({ waiter }) => waiter);
  }

  async #waiterOf(session: Session): Promise<Waiter | undefined> {
    const { inbox, sessions } = this.#host;
    const thread = await sessions.threadOf(session.key);
    const [mail] = inbox.of(session.key);
    return (
      mail && {
        sessionKey: session.key,
        place: (mail.kind === "message" && mail.place) || thread || (await sessions.nearestPlaceOf(session)),
        payer: mail.payer,
        hasCard: session.project !== undefined && thread !== undefined,
      }
    );
  }

  /** A notice is rewritten where it stands. Only one that asks for a person is posted anew. */
  async #tell(limit: UsageLimit, waiters: Waiter[]): Promise<void> {
    for (const waiter of new Map(waiters.map((each) => [each.place.channelId, each])).values()) {
      // A task's card pings instead, once it is clear that no other agent takes over.
      const ping = waiter.hasCard ? undefined : { id: String(limit.refusals), userId: waiter.payer };
      const showing = limit.tryAt === undefined ? { ping } : { inPlace: true, isNeeded: !waiter.hasCard };
      await postCard(this.#host.poster, waiter.place, { ...noticeOf(limit, waiter), ...showing });
    }
  }

  async #closeNotices(limit: UsageLimit, waiters: Waiter[]): Promise<void> {
    for (const { place } of waiters) await postCard(this.#host.poster, place, pastNoticeOf(limit));
  }

  async #save(limit: UsageLimit): Promise<void> {
    if (this.#isStale(limit)) return this.#remove(limit.id);
    this.#limits.set(limit.id, limit);
    // A time that has come fires at once, which lets the next in line ask.
    if (limit.tryAt !== undefined) this.#timers.set(limit.id, limit.tryAt);
    await this.#host.store.usageLimits.save(limit);
  }

  async #remove(id: string): Promise<void> {
    this.#limits.delete(id);
    await this.#host.store.usageLimits.remove(id);
  }

  /** Nobody waits for it, and nothing says that it still holds. */
  #isStale(limit: UsageLimit): boolean {
    return limit.waiters.length === 0 && (limit.tryAt === undefined || isDue(limit, this.#host.clock.now()));
  }

  #lineOf(key: string): UsageLimit | undefined {
    return [...this.#limits.values()].find(({ waiters }) => waiters.some(({ sessionKey }) => sessionKey === key));
  }

  #identityOf(session: Session): Pick<UsageLimit, "id" | "worker" | "login"> {
    const { settings, worker } = this.#host;
    const login = loginOf(settings, session);
    return { id: `${worker}/${login.kind}/${login.name}`, worker, login };
  }

  #change<T>(change: () => Promise<T>): Promise<T> {
    return this.#changes.run("", change);
  }
}
