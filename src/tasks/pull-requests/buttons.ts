import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import {
  hasUnpushed,
  isOpen,
  type OpenedPullRequest,
  type PullRequest,
  whyNotMergeable,
} from "../../domain/pull-request.ts";
import type { Session } from "../../domain/session.ts";
import { postCard } from "../../transport/cards.ts";
import { handToAgent } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";
import { admit } from "../observe.ts";
import { refreshProof } from "../proofs/refresh.ts";
import { findTask } from "../records.ts";
import { requireConsent } from "../shipping/admission.ts";
import { resolveConflicts } from "./catch-up.ts";
import type { PullRequestsApi } from "./contract.ts";
import { heldCardOf, placeOf } from "./dispatch.ts";
import { readForge } from "./reading.ts";
import { findPull, forgeOf, projectOfPull, updatePull, withPull } from "./records.ts";

/** A person has stepped in, so the agent's attempts count anew. */
export const resetFixAttempts = (): Partial<PullRequest> => ({
  wakes: { commits: [], remarks: 0 },
  isResting: undefined,
});

function requireOpen(pull: PullRequest | undefined): OpenedPullRequest {
  if (isOpen(pull)) return pull;
  throw new Refusal("This button has lapsed: its pull request is no longer open.");
}

/** What people do with a pull request from Discord. */
export function pullRequestsApi(host: TaskHost): PullRequestsApi {
  const { sessions, store, poster } = host;

  async function openFor(key: string): Promise<[Session, OpenedPullRequest]> {
    const session = await sessions.get(key);
    return [session, requireOpen(await findPull(host, session))];
  }

  return {
    async merge({ key, by, commit, consent }) {
      const [session, known] = await openFor(key);
      await admit(host, known.id, "pull-request.merge");
      await withPull(host, known.id, async (latest) => {
        const pull = requireOpen(latest);
        // The card may be old, and a forge lets an administrator's token past its rules.
        const project = await projectOfPull(host, pull);
        const { status } = await readForge(host, project, pull);
        // A second tap, or somebody was quicker on the forge.
        if (status.state !== "open") return;
        if (!commit || !status.head.startsWith(commit))
          throw new Refusal("Its branch has moved since that card, so nothing was merged. Look at the new card.");
        const change = await findTask(host, session);
        const why = whyNotMergeable(status, change !== undefined && hasUnpushed(pull, change));
        if (why) throw new Refusal(`${why}, so nothing was merged. The card offers Merge once that is settled.`);
        if (change) requireConsent(await refreshProof(host, change), consent);
        const [forge, { number }] = [await forgeOf(host, project), pull.opened];
        await store.pullRequests.save({ ...pull, mergedBy: by });
        try {
          if ((await forge.merge(number, status.head)) === "merged") return;
          // With messages pending, the next poll redraws the card.
          await store.pullRequests.save({ ...pull, mergedBy: by, queuedHead: status.head, due: pull.due ?? [] });
        } catch (error) {
          // Only the reply may have been lost.
          if (error instanceof Refusal && (await forge.readPull(number)).state === "merged") return;
          await store.pullRequests.save(pull);
          throw error;
        }
      }).finally(() => host.reconcilers.pullRequest.soon(known.id));
    },

    async resolve({ key, by, cause }) {
      const [session, pull] = await openFor(key);
      await admit(host, pull.id, "pull-request.resolve");
      const text = resolveConflicts(`the latest commits of ${quote(pull.base)}`);
      await handToAgent(host, session, {
        id: `conflict/base/${cause}`,
        purpose: "resolve-base",
        text,
        payer: by.id,
        place: await placeOf(host, pull),
      });
    },

    async passOn({ key, by, id }) {
      const [session, pull] = await openFor(key);
      const held = pull.held.find((each) => each.id === id);
      if (!held) throw new Refusal("This button has lapsed. Write in the thread what the agent should do.");
      const place = await placeOf(host, pull);
      await handToAgent(host, session, { id: `passed-on/${id}`, text: held.mail, payer: by.id, place });
      await updatePull(host, pull.id, resetFixAttempts);
      const text = `${held.text}\n-# Passed on by <@${by.id}>`;
      await postCard(poster, place, { ...heldCardOf(held), text, inPlace: true });
    },

    async rest({ key }) {
      const pull = await findPull(host, await sessions.get(key));
      if (pull) await updatePull(host, pull.id, () => ({ isResting: true }));
    },
  };
}
