import { quote, shorten } from "../../base/text.ts";
import type { CardButton, CardPart } from "../../domain/card.ts";
import type { Fact } from "../../domain/post.ts";
import { isReviewOf, type Review } from "../../domain/review.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { postCard } from "../../transport/cards.ts";
import type { Poster } from "../../transport/poster.ts";
import type { Services } from "../../transport/services.ts";
import { REVIEW_BUTTON } from "./contract.ts";
import { summaryOf, textOf } from "./findings.ts";

const reviewerOf = ({ reviewer }: Review): string => quote(reviewer.name, 60);
const treeOf = ({ tree }: Review): string => `tree ${quote(tree.slice(0, 7))}`;

function buttonOf({ id, authorKey }: Review, label: string, action: "send" | "stop"): CardButton {
  return { label, action: [REVIEW_BUTTON, sessionIdOf(authorKey), action, id] };
}

/** Tells the author's thread how a review ended. Doing so twice has the effect of once. */
export async function postResult(poster: Poster, review: Review): Promise<void> {
  const { id, place, ending, verdict, askedBy, isAutomatic } = review;
  const ping = isAutomatic || ending?.stopped ? undefined : askedBy.id;
  const say = (heading: string, ...more: string[]): Promise<void> => {
    const text = [ping ? `${heading} <@${ping}>` : heading, ...more].join("\n");
    return poster.post(`review/${id}`, place, { kind: "notice", text, ping });
  };
  if (ending?.stopped) return say(`⏹️ The review by ${reviewerOf(review)} was stopped.`);
  if (!verdict) {
    // The reason's own advice may be for a session that one can write to.
    const wayOn = "-# To try again, use `/review`. Its `agent` picks another reviewer.";
    return say(`⚠️ The review by ${reviewerOf(review)} failed.`, shorten(ending?.reason ?? "", 1000), wayOn);
  }

  await say(`🔍 **Review** by ${reviewerOf(review)}: ${summaryOf(verdict)}`);
  const text = textOf(verdict);
  if (!/^no findings\.?$/i.test(text)) await poster.post(`review/${id}/findings`, place, { kind: "text", text });
  await postFooter(poster, review);
}

/** The line below the findings, with their button until it has been used. */
export function postFooter(poster: Poster, review: Review): Promise<void> {
  const { id, place, verdict, stats, isConfined, sentBy } = review;
  const notes = [treeOf(review), stats, !isConfined && "it ran outside the sandbox"].filter(Boolean);
  return postCard(poster, place, {
    key: `review/${id}`,
    text: `-# ${notes.join(" · ")}${sentBy ? `\n-# Sent to the author by <@${sentBy}>` : ""}`,
    buttons: sentBy || verdict?.isClean ? [] : [{ ...buttonOf(review, "Send to author", "send"), style: "primary" }],
    inPlace: sentBy !== undefined,
  });
}

/** A review of work that has since been merged says nothing of what followed. */
export async function latestReviewOf({ store }: Services, { id, round }: Task): Promise<Review | undefined> {
  const { latestId } = await store.reviews.ofChange(id);
  const latest = latestId ? await store.reviews.find(latestId) : undefined;
  return latest?.round === round ? latest : undefined;
}

/** What a task's card says of its reviews. */
export async function reviewPart(services: Services, task: Task, session: Session): Promise<CardPart> {
  const { id, size } = task;
  const running = (await services.store.reviews.listOpen()).find(({ changeId }) => changeId === id);
  if (running) {
    return { lines: [`⏳ ${reviewerOf(running)} is reviewing…`], buttons: [buttonOf(running, "Stop review", "stop")] };
  }
  if (size.files === 0) return {};
  const latest = await latestReviewOf(services, task);
  const isWanted = !isReviewOf(latest, task) && !whyNotNow(task, "review.start");
  const buttons: CardButton[] = isWanted
    ? [{ label: "Review", action: [REVIEW_BUTTON, sessionIdOf(session.key), "start"] }]
    : [];
  if (!latest?.verdict) return { buttons };
  const detail = `-# ${summaryOf(latest.verdict)} · ${treeOf(latest)}`;
  const what = isReviewOf(latest, task) ? "🔍 Reviewed" : "🔍 An earlier version was reviewed";
  return { lines: [`${what} by ${reviewerOf(latest)}`, detail], buttons };
}

export function receiptFactsOf(pushed: Pick<Review, "from" | "tree">, latest: Review | undefined): Fact[] {
  if (!latest?.verdict) return [];
  const earlier = latest.tree === pushed.tree ? "this tree against another base" : `the earlier tree ${latest.tree}`;
  const which = isReviewOf(latest, pushed) ? "this tree" : earlier;
  return [["Review", `${latest.reviewer.name}, on ${which}: ${summaryOf(latest.verdict)}`]];
}
