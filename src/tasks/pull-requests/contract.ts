import type { Person } from "../../domain/place.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

interface Tap {
  key: string;
  by: Person;
}

/** What the front asks of the worker that follows a session's pull request. */
export interface PullRequestsApi {
  /** `commit` is the one that the card showed, or its start. `consent` answers the task's warnings. */
  merge(input: Tap & { commit: string; consent?: string }): Promise<void>;
  /** Has the agent resolve the conflict with the base. */
  resolve(input: Tap & { cause: string }): Promise<void>;
  passOn(input: Tap & { id: string }): Promise<void>;
  /** The session is being closed. */
  rest(input: { key: string }): Promise<void>;
}

export const PULL_REQUESTS = defineContract<PullRequestsApi>("pull-requests");
