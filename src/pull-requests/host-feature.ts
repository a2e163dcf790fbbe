import { ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { FIX_MAIL } from "../changes/fixes.ts";
import { extendCard } from "../changes/shared.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { cardAdditions } from "./card.ts";
import { catchUp } from "./catch-up.ts";
import { PULL_REQUESTS } from "./contract.ts";
import { WAKE_MAIL } from "./dispatch.ts";
import { forget } from "./ending.ts";
import { Follower } from "./follower.ts";
import { findPull, sharedBy, updatePull } from "./records.ts";
import { afresh, taps } from "./taps.ts";

/** Follows each open pull request on its change's card, and wakes the session for what needs fixing. */
export const pullRequests: CreateHostFeature = (host) => {
  const { store, workload, clock, log } = host;
  const follower = new Follower(host);
  sharedBy(host).events.on("pushed", (id) => follower.lookSoon(id));
  host.reloader.on("reloaded", () => inBackground(log, "reading the pull requests", follower.lookAtAllSoon()));

  extendCard(host, {
    async additionsTo(change, session) {
      const pull = await store.pullRequests.find(change.id);
      return pull?.opened ? cardAdditions({ ...pull, opened: pull.opened }, change, session) : {};
    },
  });

  return {
    contracts: [PULL_REQUESTS.servedBy(taps(host, follower))],
    start: () => follower.start(),

    async stop() {
      follower.stop();
      sharedBy(host).stopping.abort(new ShuttingDown());
    },

    async deleteSession(session) {
      const pull = await findPull(host, session);
      if (pull?.sessionKey === session.key) await forget(host, pull, "its session is deleted");
    },

    async beforeTurn(turn) {
      const pull = turn.session.project && (await findPull(host, turn.session));
      if (!pull) return;
      // Not at the turn's end, which may be a close that has just put it to rest.
      if (turn.mails.some(({ author }) => author)) await updatePull(host, pull.id, afresh);
      await catchUp(host, turn, pull.id);
    },

    async afterTurn({ id: turnId, session, mails }, { status }) {
      const pull = session.project && (await findPull(host, session));
      if (!pull) return;
      const isFix =
        status === "success" && mails.every(({ id }) => id.startsWith(WAKE_MAIL) || id.startsWith(FIX_MAIL));
      await updatePull(host, pull.id, ({ fixTurns }) => ({
        activeAt: clock.now(),
        fixTurns: isFix ? [...fixTurns, turnId] : fixTurns,
      }));
      const looking = workload.whenIdle(session.key, async () => follower.lookSoon(pull.id));
      inBackground(log, "waiting for a turn's end", looking);
    },
  };
};
