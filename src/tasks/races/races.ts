import { MINUTE, SECOND } from "../../base/clock.ts";
import { Refusal, Unreachable } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { oneLine } from "../../base/text.ts";
import type { Person } from "../../domain/place.ts";
import type { Race } from "../../domain/race.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnPlan } from "../../domain/spawn.ts";
import type { Task } from "../../domain/task.ts";
import { postCard } from "../../transport/cards.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import type { TaskHost } from "../context.ts";
import { RACES, type RaceRequest } from "./contract.ts";
import { discardOthers, releaseEntrants, stopEntrants } from "./entrants.ts";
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

/** Gives one task to several agents. Whatever happens to a race, and a restart too, leads to `#advance`. */
export class Races {
  readonly contract: Served;
  readonly #host: TaskHost;
  readonly #starters = new KeyedMutex();
  /** The scoreboard that this process last posted for each open race. `isBehind`: a newer one is held back. */
  readonly #shown = new Map<string, { looks: string; at: number; isBehind?: boolean }>();

  constructor(host: TaskHost) {
    this.#host = host;
    this.contract = RACES.servedBy({
      start: (request) => this.#start(request),
      keep: ({ id, index, by }) => this.#keep(id, index, by),
      stop: ({ id, by }) => this.#stop(id, by),
    });
  }

  async start(): Promise<void> {
    const { store, worker, reconcilers } = this.#host;
    for (const race of await store.races.listOpen()) if (race.worker === worker) reconcilers.race.soon(race.id);
  }

  async reconcile(id: string): Promise<number | undefined> {
    const race = await this.#host.store.races.find(id);
    if (!race || (race.calledOff && race.isOver)) return undefined;
    return this.#nextTickOf(await this.#advance(race));
  }

  async planSpawn(plan: SpawnPlan): Promise<SpawnPlan> {
    const { session, mail } = plan;
    if (!session.project || !session.worktree || !mail) return plan;
    const open = await this.#host.store.races.listOpen();
    const race = open.find(({ entrants }) => entrants.some(({ sessionKey }) => sessionKey === session.key));
    if (!race) return plan;
    return {
      ...plan,
      session: { ...session, worktree: { ...session.worktree, alternativeGroup: race.id } },
      // The title becomes the proposed commit message, which should not begin with the entrant's name.
      mail: { ...mail, run: { ...mail.run, notify: "silent", title: oneLine(race.title, 100) } },
    };
  }

  /** No entrant works until all have a thread. */
  async afterSpawn({ id, worktree }: Task): Promise<void> {
    if (!worktree.alternativeGroup) return;
    await this.#host.tasks.report(id, { type: "wait-began", wait: { on: "race" } });
    this.#host.reconcilers.race.soon(worktree.alternativeGroup);
  }

  /** A race's record holds the opening of its task, so it goes with its last entrant. */
  async deleteSession({ key, worktree }: Session): Promise<void> {
    const { store, sessions, reconcilers } = this.#host;
    const race = worktree?.alternativeGroup && (await store.races.find(worktree.alternativeGroup));
    if (!race) return;
    const left = await sessions.findAll(race.entrants.map(({ sessionKey }) => sessionKey));
    if (left.every((each) => each.key === key))
      await reconcilers.race.exclusively(race.id, () => store.races.removeSettled(race.id));
  }

  /** One at a time for each person, or two could pass their limit together and both be called off. */
  #start(request: RaceRequest): Promise<Race> {
    const { store } = this.#host;
    return this.#starters.run(request.by.id, async () => {
      const race = await this.#change(request.id, async (known) => {
        if (known) return known;
        const planned = await planRace(this.#host, request);
        await store.races.saveOpen(planned);
        return this.#advance(planned, true);
      });
      if (race.calledOff) throw new Refusal(`The race did not start. ${race.calledOff.reason}`);
      return race;
    });
  }

  #keep(id: string, index: number, by: Person): Promise<void> {
    return this.#decide(id, (race) => {
      refuseIfKept(race);
      const entrant = race.entrants[index];
      if (!entrant || race.startedAt === undefined) throw new Refusal(RACE_GONE);
      if (entrant.score.isDiscarded)
        throw new Refusal(`Entrant ${index + 1} has been discarded, so nothing was done. Keep another.`);
      const shipped = race.entrants.findIndex(({ score }) => score.isShipped);
      if (shipped >= 0 && !entrant.score.isShipped)
        throw new Refusal(`Entrant ${shipped + 1} has shipped, so it has won. Keep that one.`);
      return { kept: { index, by } };
    });
  }

  #stop(id: string, by: string): Promise<void> {
    return this.#decide(id, ({ isOver }) => {
      if (isOver) throw new Refusal("This race is over, so there is nothing to stop.");
      return { stoppedBy: by };
    });
  }

  async #decide(id: string, decision: (race: Race) => Partial<Race>): Promise<void> {
    await this.#change(id, async (stored) => {
      if (!stored) throw new Refusal(RACE_GONE);
      const race = await scored(this.#host, stored);
      const decided = { ...race, ...decision(race) };
      await this.#host.store.races.saveOpen(decided);
      return this.#advance(decided);
    });
  }

  #change(id: string, change: (race: Race | undefined) => Promise<Race>): Promise<Race> {
    const { store, reconcilers } = this.#host;
    return reconcilers.race
      .exclusively(id, async () => change(await store.races.find(id)))
      .finally(() => reconcilers.race.soon(id));
  }

  /** Each step is harmless when repeated. `isAwaited`: its command still waits for a reply. */
  async #advance(given: Race, isAwaited = false): Promise<Race> {
    const host = this.#host;
    let race = given;
    try {
      if (race.startedAt === undefined && !race.calledOff) {
        race = await gather(host, race, isAwaited);
        await host.store.races.saveOpen(race);
      }
      if (race.calledOff) await disband(host, race, race.calledOff.reason);
      else if (race.stoppedBy && !race.isOver) await stopEntrants(host, race, race.stoppedBy);
      if (race.startedAt !== undefined) await releaseEntrants(host, race);
      const { kept } = race;
      if (kept && !kept.areOthersDiscarded) {
        await discardOthers(host, await scored(host, race), kept);
        race = { ...race, kept: { ...kept, areOthersDiscarded: true } };
      }
      race = await this.#show(await scored(host, race));
      await (isSettled(race) ? host.store.races.saveSettled(race) : host.store.races.saveOpen(race));
      if (isSettled(race)) this.#shown.delete(race.id);
    } catch (error) {
      // The front is away, as just after a start. The next tick tries again.
      if (!(error instanceof Unreachable)) throw error;
      host.log.debug({ err: error, race: race.id }, "A race waits for the Discord process.");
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
    const last = this.#shown.get(id);
    const isNew = looks !== last?.looks;
    if (last) last.isBehind = isNew && !isOver && clock.monotonic() - last.at < EDIT_GAP;
    if (!last?.isBehind && (isNew || notice)) {
      // The scoreboard is edited in place, and reposted above the ping when the race ends.
      await postCard(poster, place, { ...card, inPlace: !notice, isNeeded: !race.isOver });
      this.#shown.set(id, { looks, at: clock.monotonic() });
    }
    if (notice) await poster.post(`race/${id}/end`, place, { kind: "notice", text: notice, ping: race.by.id });
    return { ...race, isShown: true, isOver };
  }

  #nextTickOf(race: Race): number | undefined {
    if (isSettled(race)) return undefined;
    const { clock } = this.#host;
    const last = this.#shown.get(race.id);
    if (last?.isBehind) return last.at + EDIT_GAP - clock.monotonic();
    const age = race.isOver ? 0 : clock.now() - (race.startedAt ?? clock.now());
    return Math.min(Math.max(age / TICKS_FOR_ITS_AGE, QUICKEST_TICK), SLOWEST_TICK);
  }
}
