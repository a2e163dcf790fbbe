import type { ChangeReviews, Review } from "../../domain/review.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Reviews are kept for as long as their buttons are likely to be tapped. */
export function reviewsRepository({ reviews, openReviews, changeReviews }: Tables) {
  return {
    find: async (id: string): Promise<Review | undefined> => (await reviews.get(id)) ?? openReviews.get(id),
    /** Those whose result is not yet shown. */
    listOpen: (): Promise<Review[]> => openReviews.values(),
    open: (review: Review): Promise<void> => openReviews.set(review.id, review),
    save: (review: Review): Promise<void> => reviews.set(review.id, review, REPLAY_WINDOW),
    close: (id: string): Promise<void> => openReviews.delete(id),
    remove: (id: string): Promise<void> => reviews.delete(id),
    ofChange: async (changeId: string): Promise<ChangeReviews> => (await changeReviews.get(changeId)) ?? {},
    saveOfChange: (changeId: string, value: ChangeReviews): Promise<void> =>
      changeReviews.set(changeId, value, REPLAY_WINDOW),
  };
}
