import type { Person, Place } from "../../domain/place.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

/** The prefix of a review's buttons. */
export const REVIEW_BUTTON = "review";

export interface ReviewRequest {
  /** The author's session. */
  key: string;
  cause: string;
  place: Place;
  askedBy: Person;
  agent?: string;
  focus?: string;
}

/** What the front asks of the author's worker. */
export interface ReviewsApi {
  /** Returns the reviewer's name. */
  start(request: ReviewRequest): Promise<string>;
  stop(input: { id: string }): Promise<void>;
  sendToAuthor(input: { id: string; by: Person }): Promise<void>;
}

export const REVIEWS = defineContract<ReviewsApi>("reviews");
