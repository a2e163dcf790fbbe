import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Race } from "../../domain/race.ts";

export const RACE_GONE = "This button has lapsed: Bobbin no longer has its race. Use the cards in the threads.";

export function refuseIfKept({ kept, entrants }: Race): void {
  if (!kept) return;
  const { name = "", threadId } = entrants[kept.index] ?? {};
  throw new Refusal(
    `${quote(kept.by.name, 60)} has already kept ${kept.index + 1}, ${quote(name, 50)}. Go on in <#${threadId}>.`,
  );
}
