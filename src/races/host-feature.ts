import { inBackground } from "../base/log.ts";
import { oneLine } from "../base/text.ts";
import { unlessAborted } from "../base/waiting.ts";
import { extendCard } from "../changes/shared.ts";
import type { LifecycleEvent } from "../domain/lifecycle.ts";
import type { Session } from "../domain/session.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { RACES } from "./contract.ts";
import { Races } from "./races.ts";

/** Gives one task to several agents, and keeps their scoreboard. */
export const races: CreateHostFeature = (host) => {
  const { bus, log, records, store, workload, worker } = host;
  const all = new Races(host);

  /** The steps around a turn's end come while the session still counts as busy. */
  async function nudgeAtRest({ key, worktree }: Session): Promise<void> {
    const id = worktree?.alternativeGroup;
    if (!id) return;
    const nudging = workload.whenIdle(key, async () => all.nudge(id));
    inBackground(log, "waiting for an entrant to rest", nudging);
  }

  async function hear(event: LifecycleEvent): Promise<void> {
    const { type, sessionKey } = event;
    if (type !== "question-asked" && type !== "question-answered" && type !== "shipped") return;
    const session = await records.find(sessionKey);
    const id = session?.worker === worker ? session.worktree?.alternativeGroup : undefined;
    // One whose pull request has only been opened can still be mended or discarded.
    if (id && type === "shipped" && (await store.ships.findShipment(event.shipId))?.isMerged)
      all.noteShipped(id, sessionKey);
    else all.nudge(id);
  }

  extendCard(host, { onSave: ({ worktree }) => all.nudge(worktree.alternativeGroup) });

  return {
    contracts: [
      RACES.servedBy({
        start: (request) => all.start(request),
        keep: ({ id, index, by }) => all.keep(id, index, by),
        stop: ({ id, by }) => all.stop(id, by),
      }),
    ],

    async start() {
      bus.subscribe("lifecycle", (event) => inBackground(log, "noting news of an entrant", hear(event)));
      bus.subscribe("reconnected", () => all.nudgeAll());
      await all.resume();
    },

    stop: async () => all.shutDown(),

    async planSpawn(plan) {
      const { session, mail } = plan;
      const race = all.gatheringOf(session.key)?.race;
      if (!race || !session.worktree || !mail) return plan;
      return {
        ...plan,
        session: { ...session, worktree: { ...session.worktree, alternativeGroup: race.id } },
        // The title becomes the proposed commit message, which should not begin with the entrant's name.
        mail: { ...mail, run: { ...mail.run, notify: "silent", title: oneLine(race.title, 100) } },
      };
    },

    afterSpawn: async ({ session }) => all.nudge(session.worktree?.alternativeGroup),

    async beforeTurn(turn) {
      const { session, signal } = turn;
      const started = all.gatheringOf(session.key)?.started;
      if (started) await turn.queued(unlessAborted(started, signal));
      all.nudge(session.worktree?.alternativeGroup);
    },

    afterLastPost: nudgeAtRest,
    closeSession: nudgeAtRest,

    // A race's record holds the opening of its task, so it goes with its last entrant.
    async deleteSession({ key, worktree }) {
      const race = worktree?.alternativeGroup && (await store.races.find(worktree.alternativeGroup));
      if (!race) return;
      const left = await records.findAll(race.entrants.map(({ sessionKey }) => sessionKey));
      if (left.every((each) => each.key === key)) all.forget(race.id);
    },
  };
};
