import { Refusal } from "../../base/errors.ts";
import type { Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnPlan } from "../../domain/spawn.ts";
import { isTurnRunning, type Task } from "../../domain/task.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { findTask, idOfTaskIn, worktreeOf } from "../records.ts";
import { REVIEWS } from "./contract.ts";
import { copyPathOf, makeCopy, removeCopy } from "./copy.ts";
import { Reviews } from "./reviews.ts";
import { sendToAuthor } from "./send.ts";
import { noteRequest, startAsked, startIfDue } from "./starting.ts";

export interface ReviewSteps {
  contract: Served;
  start(): Promise<void>;
  /** Returns the keys of the authors whose reviews it stopped. */
  stop(fits: (author: Session) => boolean): string[];
  planSpawn(plan: SpawnPlan): Promise<SpawnPlan>;
  afterSpawn(session: Session): Promise<void>;
  openSession(session: Session): Promise<void>;
  closeSession(session: Session): Promise<void>;
  deleteSession(session: Session): Promise<void>;
  noteRequest(turn: Turn): Promise<void>;
  startIfDue(task: Task): Promise<void>;
  afterRun(run: Run): Promise<void>;
}

/** Has a second agent review a change, in a copy, and brings its findings to the author's thread. */
export function reviews(host: TaskHost): ReviewSteps {
  const { settings, store, sessions } = host;
  const all = new Reviews(host);

  return {
    contract: REVIEWS.servedBy({
      start: (request) => startAsked(host, all, request),
      sendToAuthor: ({ id, by }) => sendToAuthor(host, id, by),
      async stop({ id }) {
        if (all.stop(({ review }) => review.id === id).length === 0)
          throw new Refusal("This button has lapsed: that review is over.");
      },
    }),
    start: () => all.recover(),
    stop: (fits) => all.stop(({ author }) => fits(author)),
    noteRequest: (turn) => noteRequest(host, all, turn),
    startIfDue: (task) => startIfDue(host, all, task),
    deleteSession: (session) => all.forget(idOfTaskIn(session), session.key),

    async planSpawn(plan) {
      const { session, mail, thread } = plan;
      if (thread || !mail || !(await store.reviews.find(mail.run.id))) return plan;
      return {
        ...plan,
        session: { ...session, cwd: copyPathOf(settings, mail.run.id), reviewId: mail.run.id },
        mail: { ...mail, run: { ...mail.run, notify: "none" } },
      };
    },

    // A reviewer is told the author's name and task, so it is deleted with the author.
    async afterSpawn({ key, reviewId }) {
      const review = reviewId && (await store.reviews.find(reviewId));
      if (review) await store.copies.save({ key, sources: [review.authorKey] });
    },

    async openSession({ reviewId }) {
      const review = reviewId && (await store.reviews.find(reviewId));
      if (!review || review.ending) return;
      const author = await sessions.get(review.authorKey);
      await makeCopy(settings, review, worktreeOf(author), await findProject(host, author.project));
    },

    async closeSession({ key, reviewId }) {
      if (!reviewId) return;
      await removeCopy(settings, reviewId);
      await host.processes.sandbox.forget(key);
    },

    // A message that was answered during a review is still owed its automatic review.
    async afterRun(run) {
      const review = run.notify === "none" ? await all.finish(run) : undefined;
      const author = review?.verdict && (await sessions.find(review.authorKey));
      const task = author && (await findTask(host, author));
      if (task && !isTurnRunning(task)) await startIfDue(host, all, task);
    },
  };
}
