import { Refusal } from "../../base/errors.ts";
import { openQuestionsOf, proofOf } from "../../domain/proof.ts";
import { hasUnpushed, isOpen } from "../../domain/pull-request.ts";
import type { TaskHost } from "../context.ts";
import { receiptOf, withReceipt } from "./receipt.ts";
import { forgeOf, projectOfPull, withPull } from "./records.ts";

/** A push waits for no proof, so the receipt is renewed once that has come. */
export function addLateProof(host: TaskHost, id: string): Promise<void> {
  const { store, sessions, log } = host;
  return withPull(host, id, async (pull) => {
    if (!isOpen(pull) || !pull.unprovenTree || pull.outage) return;
    const [change, session] = await Promise.all([store.tasks.find(id), sessions.find(pull.sessionKey)]);
    const proof = change && proofOf(change);
    if (!change || !session || !proof || hasUnpushed(pull, change) || openQuestionsOf(proof).length > 0) return;
    try {
      const project = await projectOfPull(host, pull);
      const [forge, { number }] = [await forgeOf(host, project), pull.opened];
      const receipt = await receiptOf(host, pull, { project, session, change, tree: pull.unprovenTree });
      await forge.setBody(number, withReceipt((await forge.readPull(number)).body, receipt));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return log.warn({ err: error, task: id }, "A receipt could not be renewed. The next poll tries again.");
    }
    await store.pullRequests.save({ ...pull, unprovenTree: undefined });
  });
}
