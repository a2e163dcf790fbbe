import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Person } from "../../domain/place.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { handToAgent } from "../agent-mail.ts";
import { findTask } from "../records.ts";
import { textOf } from "./findings.ts";
import { postFooter } from "./report.ts";

/** Gives the author the findings, once however often it is asked. The mail is no person's, so no review follows it. */
export async function sendToAuthor(host: HostContext, id: string, by: Person): Promise<void> {
  const { store, sessions, poster } = host;
  const review = await store.reviews.find(id);
  if (!review?.verdict) throw new Refusal("This button has lapsed: that review is too old. `/review` starts another.");
  const author = await sessions.get(review.authorKey);
  const change = await findTask(host, author);
  if (!change || change.removed) throw new Refusal("This button has lapsed: its worktree is gone.");
  if (!(await sessions.threadOf(author.key)))
    throw new Refusal("The author has no thread any more. Bring it back with `/focus`, and tap again.");

  const version = change.tree === review.tree ? "your changes" : "an earlier version of your changes";
  const which = change.round === review.round ? version : "changes of yours that have since been merged";
  const text = [
    "Answer the review",
    `[${quote(review.reviewer.name)} reviewed ${which}, and ${quote(by.name, 60)} passes its words on. It may be wrong: mend what is right, and say why you leave the rest]`,
    textOf(review.verdict),
  ].join("\n");
  await handToAgent(host, author, { id: `review/${id}`, text, payer: by.id });
  const sent = { ...review, sentBy: review.sentBy ?? by.id };
  await store.reviews.save(sent);
  await postFooter(poster, sent);
}
