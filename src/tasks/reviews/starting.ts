import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { isReviewOf, type Review } from "../../domain/review.ts";
import type { Session } from "../../domain/session.ts";
import { isTurnRunning, type Task, taskIdOf } from "../../domain/task.ts";
import { refuseIfDaySpent } from "../../features/budgets/limits.ts";
import { runIdOf } from "../../host/runs/task-mail.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { recordSnapshot } from "../changes/snapshots.ts";
import type { TaskHost } from "../context.ts";
import { ensureTask } from "../creation.ts";
import { admit } from "../observe.ts";
import { findProject } from "../projects/registry.ts";
import { worktreeOf } from "../records.ts";
import { hasPassed } from "../shipping/admission.ts";
import type { ReviewRequest } from "./contract.ts";
import { defaultReviewers, reviewerNamed, shouldConfine, withFirstUsable } from "./reviewer.ts";
import type { Reviews } from "./reviews.ts";

type RunOrigin = Pick<Review, "cause" | "place" | "askedBy" | "focus" | "isAutomatic">;

async function draftOf(
  host: TaskHost,
  author: Session,
  { id: changeId, from, tree, round }: Task,
  occasion: RunOrigin,
): Promise<Omit<Review, "reviewer">> {
  return {
    ...occasion,
    ...{ id: runIdOf(occasion.cause), worker: host.worker, changeId, authorKey: author.key, from, tree, round },
    isConfined: await shouldConfine(host.settings, author),
    network: (await findProject(host, author.project))?.network,
  };
}

/** `/review`. Returns the reviewer's name. */
export async function startAsked(host: TaskHost, reviews: Reviews, request: ReviewRequest): Promise<string> {
  const { settings, sessions } = host;
  const { key, agent, ...occasion } = request;
  const author = await sessions.get(key);
  const known = await ensureTask(host, author);
  if (known.state !== "merged" && (known.state !== "preparing" || isTurnRunning(known)))
    await admit(host, known.id, "review.start");
  const change = await recordSnapshot(host, author);
  if (change.size.files === 0) throw new Refusal("There is nothing to review: no file has changed here.");
  await refuseIfDaySpent(host, request.askedBy.id);

  const named = agent ?? (await findProject(host, author.project))?.review;
  const reviewers = named ? [reviewerNamed(settings, author, named, !agent)] : defaultReviewers(settings, author);
  const draft = await draftOf(host, author, change, { ...occasion, isAutomatic: false });
  const review = await withFirstUsable(host, draft, author, reviewers);
  await reviews.locks.run(change.id, async () => {
    const running = reviews.runningOn(change.id);
    if (running)
      throw new Refusal(`${quote(running.reviewer.name)} is still reviewing. Wait for it, or tap Stop review.`);
    await reviews.open(review, author);
  });
  await reviews.spawnNow(review, author);
  return review.reviewer.name;
}

/** Remembers the turn's last message from a person, which earns one automatic review. */
export async function noteRequest(host: TaskHost, reviews: Reviews, { mails, session }: Turn): Promise<void> {
  const request = mails
    .flatMap(({ id: mailId, author, run }) => {
      const person = author ?? (run?.requester.kind === "person" ? run.requester.person : undefined);
      return person ? { mailId, person } : [];
    })
    .at(-1);
  if (!request || !(await findProject(host, session.project))?.review) return;
  const { store } = host;
  const changeId = taskIdOf(worktreeOf(session));
  await reviews.locks.run(changeId, async () =>
    store.reviews.saveOfChange(changeId, { ...(await store.reviews.ofChange(changeId)), request }),
  );
}

/** Starts the project's own reviewer, if the change has passed and a person's message has not had its review. */
export async function startIfDue(host: TaskHost, reviews: Reviews, change: Task): Promise<void> {
  const { settings, store, sessions } = host;
  const project = await findProject(host, change.project);
  const named = project?.review;
  if (!named || change.size.files === 0 || !hasPassed(project, change)) return;
  const author = await sessions.get(change.sessions[0]?.key ?? change.sessionKey);
  const place = await sessions.threadOf(author.key);
  if (!place) return;

  await reviews.locks.run(change.id, async () => {
    const { request, ids = [] } = await store.reviews.ofChange(change.id);
    if (!request || reviews.runningOn(change.id)) return;
    // A failed or stopped review counts too, or a turn that changed nothing would start it again.
    const lastId = ids.at(-1);
    if (lastId && isReviewOf(await store.reviews.find(lastId), change)) return;
    const cause = `review/${request.mailId}`;
    if (await store.reviews.find(runIdOf(cause))) return;
    const draft = await draftOf(host, author, change, { cause, place, askedBy: request.person, isAutomatic: true });
    const review = { ...draft, reviewer: reviewerNamed(settings, author, named, true) };
    await reviews.open(review, author);
    reviews.spawnInBackground(review, author);
  });
}
