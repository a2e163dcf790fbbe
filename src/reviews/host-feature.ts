import { Refusal } from "../base/errors.ts";
import { renewCard } from "../changes/card.ts";
import { projectOf } from "../changes/project.ts";
import { changeIdOf, sessionsAtWork, worktreeOf } from "../changes/records.ts";
import { extendCard } from "../changes/shared.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { extendReceipt } from "../pull-requests/receipt.ts";
import { REVIEWS } from "./contract.ts";
import { copyPathOf, makeCopy, removeCopy, reviewIdOf } from "./copy.ts";
import { cardAdditionsOf, receiptFactsOf } from "./report.ts";
import { Reviews } from "./reviews.ts";
import { sendToAuthor } from "./send.ts";
import { noteRequest, startAsked, startIfDue } from "./starting.ts";

/** Has a second agent review a change, in a copy, and brings its findings to the author's thread. */
export const reviews: CreateHostFeature = (host) => {
  const { settings, store, records } = host;
  const all = new Reviews(host);

  extendCard(host, {
    additionsTo: async (change) =>
      cardAdditionsOf(
        change.tree,
        change.size.files > 0 ? await all.latestOn(change) : undefined,
        all.runningOn(change.id),
      ),

    // After a turn, `afterTurn` does this, as only it has seen the turn's messages.
    afterCheck: async ({ session, turn }) => (turn ? undefined : startIfDue(host, all, session)),
  });

  extendReceipt(host, async ({ change, tree }) => receiptFactsOf(tree, await all.latestOn(change)));

  return {
    contracts: [
      REVIEWS.servedBy({
        start: (request) => startAsked(host, all, request),
        sendToAuthor: ({ id, by }) => sendToAuthor(host, id, by),
        async stop({ id }) {
          if (all.stop(({ review }) => review.id === id).length === 0)
            throw new Refusal("This button has lapsed: that review is over.");
        },
      }),
    ],

    start: () => all.recover(),
    stopWork: (fits) => all.stop(({ author }) => fits(author)),

    async planSpawn(plan) {
      const { session, mail, thread } = plan;
      if (thread || !mail || !(await store.reviews.find(mail.run.id))) return plan;
      return {
        ...plan,
        session: { ...session, cwd: copyPathOf(settings, mail.run.id) },
        mail: { ...mail, run: { ...mail.run, notify: "none" } },
      };
    },

    // A reviewer is told the author's name and task, so it is deleted with the author.
    async afterSpawn({ session }) {
      const id = reviewIdOf(settings, session);
      const review = id && (await store.reviews.find(id));
      if (review) await store.copies.save({ key: session.key, sources: [review.authorKey] });
    },

    async openSession(session) {
      const id = reviewIdOf(settings, session);
      const review = id && (await store.reviews.find(id));
      if (!review || review.ending) return;
      const author = await records.get(review.authorKey);
      await makeCopy(settings, review, worktreeOf(author), await projectOf(host, author));
    },

    async closeSession(session) {
      const id = reviewIdOf(settings, session);
      if (!id) return;
      await removeCopy(settings, id);
      await host.processes.sandbox.forget(session.key);
    },

    deleteSession: async ({ key, worktree }) => worktree && all.forget(changeIdOf(worktree), key),

    async afterTurn(turn, ending) {
      if (!turn.session.worktree) return;
      await noteRequest(host, all, turn);
      if (ending.status === "success" && !turn.signal.aborted) await startIfDue(host, all, turn.session);
    },

    // A message that was answered during a review has waited for its own.
    async afterRun(run) {
      const review = run.notify === "none" ? await all.finish(run) : undefined;
      const author = review?.verdict && (await records.find(review.authorKey));
      if (!author?.worktree || (await sessionsAtWork(host, author.worktree)).length > 0) return;
      await startIfDue(host, all, author);
      await renewCard(host, author.worktree);
    },
  };
};
