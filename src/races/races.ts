import { MINUTE, SECOND } from "../base/clock.ts";
import { Deadlines } from "../base/deadlines.ts";
import { Refusal, Unreachable } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { type Deferred, deferred } from "../base/waiting.ts";
import type { Person } from "../domain/place.ts";
import type { Entrant, Race } from "../domain/race.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { postCard } from "../transport/cards.ts";
import type { RaceRequest } from "./contract.ts";
import { discardOthers, stopEntrants } from "./entrants.ts";
import { planRace } from "./plan.ts";
import { RACE_GONE, refuseIfKept } from "./refusals.ts";
import { scored } from "./score.ts";
import { endNoticeOf, scoreboardOf } from "./scoreboard.ts";
import { disband, gather } from "./start.ts";

/** The clock on a scoreboard moves this often at first, and more slowly as the race grows older. */
const QUICKEST_TICK = 5 * SECOND;
const SLOWEST_TICK = 10 * MINUTE;
const TICKS_FOR_ITS_AGE = 20;
/** Discord takes about one write a second in a channel, and the scoreboard must leave room for others. */
const EDIT_GAP = 2 * SECOND;

const isSettled = ({ isOver, kept }: Race): boolean => Boolean(isOver && (!kept || kept.areOthersDiscarded));

/** This worker's races. Whatever happens to one, and a restart too, leads to `#advance`, which does what is left. */
export class Races {
  readonly #host: HostContext;
  readonly #locks = new KeyedMutex();
  readonly #starters = new KeyedMutex();
  readonly #ticks: Deadlines;
  /** Those that have not started. Their entrants' turns wait for the signal. */
  readonly #gathering = new Map<string, { race: Race; signal: Deferred<void> }>();
  /** The open ones, each with the scoreboard that this process last posted. `isBehind`: a newer one is held back. */
  readonly #open = new Map<string, { looks?: string; at: number; isBehind?: boolean }>();
  readonly #nudged = new Set<string>();
  #isRunning = false;

  constructor(host: HostContext) {
    this.#host = host;
    this.#ticks = new Deadlines(host.clock, (id) => this.nudge(id));
  }

  async resume(): Promise<void> {
    const { store, worker } = this.#host;
    for (const race of await store.races.listOpen()) if (race.worker === worker) this.#remember(race);
    this.#isRunning = true;
    this.#ticks.start();
    this.nudgeAll();
  }

  shutDown(): void {
    this.#isRunning = false;
    this.#ticks.stop();
  }

  /** The race that has not started yet, and that the session is an entrant of. */
  gatheringOf(sessionKey: string): { race: Race; started: Promise<void> } | undefined {
    const isIn = ({ race }: { race: Race }): boolean => race.entrants.some((each) => each.sessionKey === sessionKey);
    const found = [...this.#gathering.values()].find(isIn);
    return found && { race: found.race, started: found.signal.promise };
  }

  /** One at a time for each person, or two could pass their limit together and both be called off. */
  start(request: RaceRequest): Promise<Race> {
    return this.#starters.run(request.by.id, async () => {
      const race = await this.#locks.run(request.id, async () => {
        const known = await this.#host.store.races.find(request.id);
        return known ?? this.#advance(await this.#saveOpen(await planRace(this.#host, request)), true);
      });
      if (race.calledOff) throw new Refusal(`The race did not start. ${race.calledOff.reason}`);
      return race;
    });
  }

  keep(id: string, index: number, by: Person): Promise<void> {
    return this.#decide(id, (race) => {
      refuseIfKept(race);
      const entrant = race.entrants[index];
      if (!entrant || race.startedAt === undefined) throw new Refusal(RACE_GONE);
      if (entrant.score.state === "discarded")
        throw new Refusal(`Entrant ${index + 1} has been discarded, so nothing was done. Keep another.`);
      return { kept: { index, by } };
    });
  }

  stop(id: string, by: string): Promise<void> {
    return this.#decide(id, ({ isOver }) => {
      if (isOver) throw new Refusal("This race is over, so there is nothing to stop.");
      return { stoppedBy: by };
    });
  }

  /** Looks at the race again, soon. It waits for nothing, so an entrant's own turn may call it. */
  nudge(id: string | undefined): void {
    if (id === undefined || !this.#isRunning || this.#nudged.has(id)) return;
    this.#nudged.add(id);
    this.#later(id);
  }

  nudgeAll(): void {
    for (const id of this.#open.keys()) this.nudge(id);
  }

  /** Its change is about to be empty, and its score must not follow. */
  noteShipped(id: string, sessionKey: string): void {
    const shipped = (entrant: Entrant): Entrant =>
      entrant.sessionKey === sessionKey ? { ...entrant, score: { ...entrant.score, state: "shipped" } } : entrant;
    this.#later(id, (race) => ({ ...race, entrants: race.entrants.map(shipped) }));
  }

  /** After whatever is being done for it. */
  forget(id: string): void {
    const { store, log } = this.#host;
    const removing = this.#locks.run(id, () => store.races.removeSettled(id));
    inBackground(log, "forgetting a race", removing);
  }

  #later(id: string, change: (race: Race) => Race = (race) => race): void {
    const advancing = this.#locks.run(id, async () => {
      this.#nudged.delete(id);
      const race = await this.#host.store.races.find(id);
      // A decided race's scoreboard stays as its record, whatever becomes of the task.
      if (!race || !this.#isRunning || (!this.#open.has(id) && (race.kept || race.calledOff))) return;
      await this.#advance(change(race));
    });
    inBackground(this.#host.log, "bringing a race up to date", advancing);
  }

  #decide(id: string, decision: (race: Race) => Partial<Race>): Promise<void> {
    return this.#locks.run(id, async () => {
      const stored = await this.#host.store.races.find(id);
      if (!stored) throw new Refusal(RACE_GONE);
      const race = await scored(this.#host, stored);
      await this.#advance(await this.#saveOpen({ ...race, ...decision(race) }));
    });
  }

  /** The caller holds the race's lock. Each step is harmless when repeated. */
  async #advance(given: Race, isAwaited = false): Promise<Race> {
    const host = this.#host;
    let race = given;
    const last = this.#open.get(race.id);
    if (last) last.isBehind = false;
    try {
      if (race.startedAt === undefined && !race.calledOff)
        race = await this.#saveOpen(await gather(host, race, isAwaited));
      if (race.calledOff) await disband(host, race, race.calledOff.reason);
      else if (race.stoppedBy && !race.isOver) await stopEntrants(host, race, race.stoppedBy);
      const { kept } = race;
      if (kept && !kept.areOthersDiscarded) {
        await discardOthers(host, race, kept);
        race = { ...race, kept: { ...kept, areOthersDiscarded: true } };
      }
      race = await this.#show(await scored(host, race));
      if (isSettled(race)) await this.#saveSettled(race);
      else await this.#saveOpen(race);
    } catch (error) {
      // The front is away, as just after a start. The next tick tries again.
      if (!(error instanceof Unreachable)) throw error;
      host.log.debug({ err: error, race: race.id }, "A race waits for the Discord process.");
    } finally {
      this.#setTick(race);
    }
    return race;
  }

  async #show(race: Race): Promise<Race> {
    const { poster, clock } = this.#host;
    const { id, place, calledOff, entrants, isShown } = race;
    const isOver = calledOff !== undefined || entrants.every(({ ended }) => ended);
    const notice = isOver && !race.isOver ? endNoticeOf(race) : undefined;
    if (calledOff && !isShown && !notice) return { ...race, isOver };

    const card = scoreboardOf(race);
    const looks = JSON.stringify(card);
    const last = this.#open.get(id);
    const isNew = looks !== last?.looks;
    if (last && isNew && !isOver && clock.monotonic() - last.at < EDIT_GAP) last.isBehind = true;
    else if (isNew || notice) {
      // It stays where it is until the end, and then comes down to stand above its ping.
      await postCard(poster, place, { ...card, inPlace: !notice, isNeeded: !race.isOver });
      if (last) this.#open.set(id, { looks, at: clock.monotonic() });
    }
    if (notice) await poster.post(`race/${id}/end`, place, { kind: "notice", text: notice, ping: race.by.id });
    return { ...race, isShown: true, isOver };
  }

  #setTick({ id, startedAt, isOver }: Race): void {
    const last = this.#open.get(id);
    if (!last) return;
    const { clock } = this.#host;
    const age = isOver ? 0 : clock.now() - (startedAt ?? clock.now());
    const tick = Math.min(Math.max(age / TICKS_FOR_ITS_AGE, QUICKEST_TICK), SLOWEST_TICK);
    this.#ticks.set(id, clock.now() + (last.isBehind ? last.at + EDIT_GAP - clock.monotonic() : tick));
  }

  async #saveOpen(race: Race): Promise<Race> {
    await this.#host.store.races.saveOpen(race);
    this.#remember(race);
    return race;
  }

  async #saveSettled(race: Race): Promise<void> {
    await this.#host.store.races.saveSettled(race);
    this.#open.delete(race.id);
    this.#ticks.delete(race.id);
    this.#release(race.id);
  }

  #remember(race: Race): void {
    const { id, startedAt } = race;
    if (!this.#open.has(id)) this.#open.set(id, { at: Number.NEGATIVE_INFINITY });
    if (startedAt !== undefined) this.#release(id);
    else if (!this.#gathering.has(id)) this.#gathering.set(id, { race, signal: deferred() });
  }

  #release(id: string): void {
    this.#gathering.get(id)?.signal.resolve();
    this.#gathering.delete(id);
  }
}
