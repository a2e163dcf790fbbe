import { Refusal } from "../../base/errors.ts";
import type { Card } from "../../domain/card.ts";
import type { Place } from "../../domain/place.ts";
import type { Dispatch, Held, PullRequest } from "../../domain/pull-request.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { postCard } from "../../transport/cards.ts";
import { handToAgent } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";

const MOST_HELD = 30;

export const withHeld = ({ held }: PullRequest, due: Dispatch[]): Held[] =>
  [...held, ...due.filter((dispatch) => dispatch.kind === "held")].slice(-MOST_HELD);

export const heldCardOf = ({ id, text }: Held): Card => ({ key: `held/${id}`, text, buttons: [] });

/** The session's thread, else where the pull request was opened: a review may come after the binding has ended. */
export async function placeOf({ sessions }: TaskHost, pull: PullRequest): Promise<Place> {
  return (await sessions.threadOf(pull.sessionKey)) ?? pull.place;
}

/** Sends what is due, and renews the card. Each part is harmless when repeated. The caller holds the lock. */
export async function sendDue(host: TaskHost, pull: PullRequest): Promise<PullRequest> {
  if (!pull.due) return pull;
  const { poster, sessions, store } = host;
  const [session, place] = [await sessions.get(pull.sessionKey), await placeOf(host, pull)];
  for (const dispatch of pull.due) {
    const id = `pull-request/${dispatch.id}`;
    if (dispatch.kind === "notice") await poster.post(id, place, { kind: "notice", text: dispatch.text });
    if (dispatch.kind === "note")
      await sessions.update(session.key, ({ notes = [] }) => ({ notes: [...new Set([...notes, dispatch.text])] }));
    if (dispatch.kind !== "held") continue;
    const action: [string, ...string[]] = ["pr", sessionIdOf(session.key), "pass", dispatch.id];
    await postCard(poster, place, { ...heldCardOf(dispatch), buttons: [{ label: "Pass on", action }] });
  }
  // Last, so that the answer does not come between the notices.
  const refused: Held[] = [];
  for (const { id, text } of pull.due.filter(({ kind }) => kind === "mail")) {
    try {
      await handToAgent(host, session, {
        id: `pull-request/${id}`,
        text,
        payer: session.startedBy,
        place,
        purpose: "forge-news",
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push({ kind: "held", id, text: `⚠️ It has not reached the agent. ${error.message}`, mail: text });
    }
  }
  const sent = { ...pull, due: refused.length > 0 ? refused : undefined, held: withHeld(pull, refused) };
  await host.tasks.report(pull.id, { type: "card-wanted" });
  await store.pullRequests.save(sent);
  return sendDue(host, sent);
}
