import { monotonicTimeOf, SECOND } from "../../base/clock.ts";
import { Deadlines } from "../../base/deadlines.ts";
import { Refusal, ShuttingDown, Unreachable } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { type Person, type Place, scopeOf } from "../../domain/place.ts";
import type { Schedule } from "../../domain/schedule.ts";
import type { FrontParts } from "../../sessions/parts.ts";
import { fireSchedule, PlaceGone } from "./fire.ts";
import { firingsOf } from "./when.ts";

const MAX_PER_CHANNEL = 25;
const RETRY_AFTER = 10 * SECOND;

/** Keeps the schedules, and fires each when it is due. */
export class Scheduler {
  readonly #deadlines: Deadlines;
  readonly #retries: Deadlines;
  readonly #schedules = new Map<string, Schedule>();
  readonly #changes = new KeyedMutex();
  readonly #services: FrontParts;

  constructor(services: FrontParts) {
    this.#services = services;

    const onDue = (id: string): void => {
      inBackground(
        services.log,
        "firing a schedule",
        this.#changes.run(id, () => this.#onDue(id)),
      );
    };
    this.#deadlines = new Deadlines(services.clock, onDue);
    this.#retries = new Deadlines(monotonicTimeOf(services.clock), onDue);
  }

  start(): void {
    this.#deadlines.start();
    this.#retries.start();
  }

  stop(): void {
    this.#deadlines.stop();
    this.#retries.stop();
  }

  async load(): Promise<void> {
    const { schedules, sessions } = this.#services.store;
    for (const schedule of await schedules.list()) {
      // Its session may have been deleted while this process was away.
      if (schedule.sessionKey && !(await sessions.find(schedule.sessionKey))) await this.#delete(schedule.id);
      else this.#remember(schedule);
    }
  }

  /** The schedules that a person can access from here, the next to fire first and the paused last. */
  reachableFrom(place: Place, userId?: string): Schedule[] {
    const isHere = (schedule: Schedule): boolean => scopeOf(schedule.place).channelId === scopeOf(place).channelId;
    const isOwn = ({ creator, place: { guildId } }: Schedule): boolean =>
      creator.id === userId && guildId !== undefined && guildId === place.guildId;
    return [...this.#schedules.values()]
      .filter((each) => isHere(each) || isOwn(each))
      .sort((a, b) => Number(a.paused ?? false) - Number(b.paused ?? false) || a.nextAt - b.nextAt);
  }

  async add(schedule: Schedule): Promise<void> {
    if (this.reachableFrom(schedule.place).length >= MAX_PER_CHANNEL) {
      throw new Refusal(
        `This channel has ${MAX_PER_CHANNEL} schedules, which is the limit. Remove one with \`/schedule remove\`.`,
      );
    }
    await this.#save(schedule);
  }

  remove(id: string): Promise<void> {
    return this.#changes.run(id, () => this.#delete(id));
  }

  pause(id: string): Promise<Schedule> {
    return this.#change(id, async (schedule) => {
      if (schedule.paused) throw new Refusal(`The schedule ${quote(id)} is already paused.`);
      return { paused: true };
    });
  }

  /** For a session that is being closed. Returns how many it paused. Each says so where it was made. */
  async pauseAllOf(sessionKey: string, cause: string): Promise<number> {
    let paused = 0;
    for (const { id } of this.#allOf(sessionKey)) {
      await this.#changes.run(id, async () => {
        const schedule = this.#schedules.get(id);
        if (!schedule || schedule.paused) return;
        await this.#save({ ...schedule, paused: true, owedNoticeId: `schedule/${id}/paused/${cause}` });
        paused++;
      });
    }
    return paused;
  }

  async removeAllOf(sessionKey: string): Promise<void> {
    for (const { id } of this.#allOf(sessionKey)) await this.remove(id);
  }

  /** Its creator pays for a schedule's runs, and is pinged. */
  async transferAllOf(sessionKey: string, from: string, to: Person): Promise<void> {
    for (const { id } of this.#allOf(sessionKey)) {
      await this.#changes.run(id, async () => {
        const schedule = this.#schedules.get(id);
        if (schedule?.creator.id === from) await this.#save({ ...schedule, creator: to });
      });
    }
  }

  /** The firings that fell in the pause are left out. */
  resume(id: string): Promise<Schedule> {
    return this.#change(id, async ({ paused, cron, timezone, nextAt: plannedAt }) => {
      if (!paused) throw new Refusal(`The schedule ${quote(id)} is not paused.`);
      const now = this.#services.clock.now();
      const [nextAt] = cron ? await firingsOf(cron, timezone, now, 1) : [plannedAt];
      if (nextAt === undefined || nextAt <= now) {
        throw new Refusal(
          `The time of the schedule ${quote(id)} passed while it was paused. Remove it, and make a new one with \`/schedule add\`.`,
        );
      }
      return { paused: undefined, owedNoticeId: undefined, nextAt };
    });
  }

  #allOf(sessionKey: string): Schedule[] {
    return [...this.#schedules.values()].filter((each) => each.sessionKey === sessionKey);
  }

  #change(id: string, change: (schedule: Schedule) => Promise<Partial<Schedule>>): Promise<Schedule> {
    return this.#changes.run(id, async () => {
      const before = this.#schedules.get(id);
      if (!before) throw new Refusal(`The schedule ${quote(id)} has just ended, or been removed.`);
      const schedule = { ...before, ...(await change(before)) };
      await this.#save(schedule);
      return schedule;
    });
  }

  async #postOwedNotice(schedule: Schedule): Promise<void> {
    const { id, task, place, owedNoticeId } = schedule;
    if (!owedNoticeId) return;
    const text = `\`/acp close\` paused the schedule ${quote(id)} (${quote(task, 60)}). \`/schedule resume\` starts it again.`;
    await this.#services.poster.post(owedNoticeId, place, { kind: "notice", text });
    await this.#save({ ...schedule, owedNoticeId: undefined });
  }

  async #onDue(id: string): Promise<void> {
    const { clock, poster, log } = this.#services;
    const schedule = this.#schedules.get(id);
    if (!schedule) return;
    if (schedule.paused) return this.#postOwedNotice(schedule);
    const cause = `schedule/${id}/${schedule.nextAt}`;
    let { lastRunId } = schedule;
    let problem: string | undefined;
    try {
      await this.#refuseOverlap(schedule);
      lastRunId = (await fireSchedule(this.#services, schedule, cause)).runId;
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      if (error instanceof PlaceGone) return this.#delete(id);
      if (error instanceof Unreachable || !(error instanceof Refusal)) {
        log.warn({ err: error, schedule: id }, "A schedule could not start yet.");
        return this.#retries.set(id, clock.monotonic() + RETRY_AFTER);
      }
      problem = error.message;
    }
    if (problem && problem !== schedule.problem) {
      const text = `The schedule ${quote(id)} (${quote(schedule.task, 60)}) did not run. ${problem}`;
      await poster.post(cause, schedule.place, { kind: "notice", text });
    }
    // Counted from now, so all the firings missed during downtime lead to one run.
    const [nextAt] = schedule.cron ? await firingsOf(schedule.cron, schedule.timezone, clock.now(), 1) : [];
    await (nextAt === undefined ? this.#delete(id) : this.#save({ ...schedule, nextAt, lastRunId, problem }));
  }

  /** A task that takes longer than its interval would otherwise pile up runs, and their cost. */
  async #refuseOverlap({ lastRunId }: Schedule): Promise<void> {
    const last = lastRunId && (await this.#services.store.runs.findOpen(lastRunId));
    if (last && !last.outcome) throw new Refusal("Its previous run has not ended. `/tasks` shows it.");
  }

  async #save(schedule: Schedule): Promise<void> {
    await this.#services.store.schedules.save(schedule);
    this.#remember(schedule);
  }

  async #delete(id: string): Promise<void> {
    await this.#services.store.schedules.remove(id);
    this.#schedules.delete(id);
    this.#retries.delete(id);
    this.#deadlines.delete(id);
  }

  #remember(schedule: Schedule): void {
    this.#schedules.set(schedule.id, schedule);
    this.#retries.delete(schedule.id);
    if (schedule.owedNoticeId) this.#deadlines.set(schedule.id, this.#services.clock.now());
    else if (schedule.paused) this.#deadlines.delete(schedule.id);
    else this.#deadlines.set(schedule.id, schedule.nextAt);
  }
}
