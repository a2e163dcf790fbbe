import type { PullRequest } from "../../domain/pull-request.ts";
import type { Tables } from "../tables.ts";

/** The pull requests that are followed, by the id of their change. */
export interface PullRequestsRepository {
  list(): Promise<PullRequest[]>;
  find(id: string): Promise<PullRequest | undefined>;
  save(pull: PullRequest): Promise<void>;
  remove(id: string): Promise<void>;
}

export function pullRequestsRepository({ pullRequests }: Tables): PullRequestsRepository {
  return {
    list: () => pullRequests.values(),
    find: (id) => pullRequests.get(id),
    save: (pull) => pullRequests.set(pull.id, pull),
    remove: (id) => pullRequests.delete(id),
  };
}
