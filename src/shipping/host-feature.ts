import { Refusal } from "../base/errors.ts";
import { unlessAborted } from "../base/waiting.ts";
import { projectOf } from "../changes/project.ts";
import { extendCard } from "../changes/shared.ts";
import type { Session } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { hasPassed } from "./admission.ts";
import { SHIPPING, shownTreeOf } from "./contract.ts";
import { ShipQueue } from "./queue.ts";
import { openWays, type ShipWay } from "./way.ts";

/** Right under a merge, Discard would seem to take it back. */
const NOTHING_LEFT = "-# Write here to go on. Discard ends the task, and what is merged stays.";

/** Adds a button for each way to a project's cards, and carries out what is approved. */
export const shipping =
  (ways: ShipWay[]): CreateHostFeature =>
  (host) => {
    const queue = new ShipQueue(host, ways);

    async function refuseIfShipping({ worktree }: Pick<Session, "worktree">): Promise<void> {
      if (worktree && queue.whenFree(worktree))
        throw new Refusal("This change is being shipped. Wait until the thread says how it went, or `/stop` it.");
    }

    extendCard(host, {
      async additionsTo(change, session) {
        const underWay = queue.wayOf(change.worktree)?.underWay;
        if (underWay) return { lines: [`⏳ ${underWay}…`] };
        const project = await projectOf(host, session);
        if (project && change.size.files === 0 && change.steps.length === 0) return { lines: [NOTHING_LEFT] };
        if (!project || change.size.files === 0 || !hasPassed(project, change)) return {};
        const open = await openWays(host, ways, { project, session, change });
        const details = [sessionIdOf(session.key), shownTreeOf(change)];
        return {
          buttons: open.map(({ name, label }) => ({ label, action: ["ship", name, ...details], style: "success" })),
        };
      },

      refuseIfInUse: refuseIfShipping,
    });

    return {
      contracts: [SHIPPING.servedBy({ ship: async (request) => ({ ahead: await queue.add(request) }) })],
      start: () => queue.start(),
      stop: async () => queue.shutDown(),
      stopWork: (fits) => queue.stop(fits),
      // Ahead of the worktree's own refusal, which would ask for a ship.
      beforeDelete: refuseIfShipping,

      // The ship is about to move the worktree's files.
      async beforeTurn({ session: { worktree }, signal }) {
        const free = worktree && queue.whenFree(worktree);
        if (free) await unlessAborted(free, signal);
      },
    };
  };
