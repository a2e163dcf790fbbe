import { Refusal } from "../../base/errors.ts";
import { unquote } from "../../base/text.ts";
import { offeredModels, splitModelName } from "../../config/providers.ts";
import { isSandboxed, modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { workerAddress } from "../../domain/addresses.ts";
import type { Review, Reviewer } from "../../domain/review.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import type { SpawnRequest } from "../../domain/spawn.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { installedHarnesses } from "../../runtimes/acp/harnesses.ts";
import { PLACEMENT, type PlacementApi } from "../../transport/contracts/placement.ts";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.ts";
import { agentChoiceOf } from "../projects/agent.ts";

export const ownPlacement = ({ bus, worker }: HostContext): PlacementApi => PLACEMENT.at(bus, workerAddress(worker));

/** The config may name any agent. One that a person names must be among the author's `allowAgents`. */
export function reviewerNamed(settings: Settings, author: Session, typed: string, isConfigured: boolean): Reviewer {
  const { runtime, agentId = author.agentId, model } = agentChoiceOf(settings, { agent: unquote(typed) });
  const rulesOf = isConfigured && runtime === "subagent" ? agentId : author.agentId;
  return { name: model ?? agentId, rulesOf, parameters: { runtime, agentId, model } };
}

/**
 * Sorted with the reviewer least like the author first. With only one agent or model, a fresh session of it is left.
 */
export function defaultReviewers(settings: Settings, author: Session): Reviewer[] {
  const own = author.acp?.harness ?? modelsOf(settings, author)[0] ?? "";
  const models = offeredModels(settings);
  const isOtherVendor = (model: string): boolean => splitModelName(model).providerId !== own.split("/")[0];
  const others = [...models.filter(isOtherVendor), ...installedHarnesses(settings), ...models];
  return [...new Set([...others.filter((name) => name !== own), own])].map((name) => ({
    name,
    rulesOf: author.agentId,
    parameters: name.includes("/")
      ? { runtime: "subagent", agentId: author.agentId, model: name }
      : { runtime: "acp", agentId: name },
  }));
}

/** Only the sandbox keeps a reviewer from the author's files, so it is used wherever it starts. */
export async function shouldConfine(settings: Settings, author: Session): Promise<boolean> {
  return isSandboxed(settings, author) || (await sandboxProblem(settings)) === undefined;
}

/** Returns the review by the first of the reviewers that could be spawned. */
export async function withFirstUsable(
  host: HostContext,
  draft: Omit<Review, "reviewer">,
  author: Session,
  reviewers: Reviewer[],
): Promise<Review> {
  let refusal: Refusal | undefined;
  for (const reviewer of reviewers) {
    const review = { ...draft, reviewer };
    try {
      await ownPlacement(host).checkSpawn(spawnRequestOf(review, author));
      return review;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/** A spawn by the person, under the rules of the author's channel. It inherits nothing of the author's but its hosts. */
export function spawnRequestOf(review: Review, author: Session, background?: string): SpawnRequest {
  const { cause, place, askedBy, reviewer, isConfined, network } = review;
  const { worker, origin, privateTo, moved, startedBy, createdAt } = author;
  const confinement = author.confinement ?? (isConfined ? { network } : undefined);
  const key = author.spawnedUnder ?? author.key;
  const blank = { depth: 0, lineage: [], children: [], firstEntry: 0, usage: NO_USAGE, treeUsd: 0 };
  const caller = { ...blank, key, worker, agentId: reviewer.rulesOf, origin, privateTo, moved, startedBy, createdAt };
  return {
    cause,
    caller: { ...caller, confinement },
    place,
    forkFrom: key,
    requester: { kind: "person", person: askedBy, place },
    payer: askedBy.id,
    background,
    // It finishes work that has had its turn, and a change has one review at a time.
    skipsQueue: true,
    parameters: {
      ...reviewer.parameters,
      task: "Review another agent's change.",
      label: `Review of ${nameOf(author)}`,
      thread: false,
      context: "isolated",
      cleanup: "delete",
    },
  };
}
