import type { ChangeReviews, Review } from "../../domain/review.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Reviews are kept for as long as their buttons are likely to be tapped. */
export interface ReviewsRepository {
  find(id: string): Promise<Review | undefined>;
  /** Those whose result is not yet shown. */
  listOpen(): Promise<Review[]>;
  open(review: Review): Promise<void>;
  save(review: Review): Promise<void>;
  close(id: string): Promise<void>;
  remove(id: string): Promise<void>;
  ofChange(changeId: string): Promise<ChangeReviews>;
  saveOfChange(changeId: string, reviews: ChangeReviews): Promise<void>;
}

export function reviewsRepository({ reviews, openReviews, changeReviews }: Tables): ReviewsRepository {
  return {
    find: async (id) => (await reviews.get(id)) ?? openReviews.get(id),
    listOpen: () => openReviews.values(),
    open: (review) => openReviews.set(review.id, review),
    save: (review) => reviews.set(review.id, review, REPLAY_WINDOW),
    close: (id) => openReviews.delete(id),
    remove: (id) => reviews.delete(id),
    ofChange: async (changeId) => (await changeReviews.get(changeId)) ?? {},
    saveOfChange: (changeId, value) => changeReviews.set(changeId, value, REPLAY_WINDOW),
  };
}
