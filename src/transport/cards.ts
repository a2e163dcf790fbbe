import { randomUUID } from "node:crypto";
import type { Card } from "../domain/card.ts";
import type { Place } from "../domain/place.ts";
import type { Poster } from "./poster.ts";

/** Safe to repeat: it is the card's key that finds its message, and each version is a post of its own. */
export function postCard(poster: Poster, place: Place, card: Card): Promise<void> {
  return poster.post(`card/${randomUUID()}`, place, { kind: "card", ...card });
}
