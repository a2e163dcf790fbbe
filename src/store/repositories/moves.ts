import type { Move } from "../../domain/move.ts";
import type { Tables } from "../tables.ts";

/** Each `/focus` that waits for Discord to open a thread. */
export interface MovesRepository {
  list(): Promise<Move[]>;
  save(move: Move): Promise<void>;
  remove(id: string): Promise<void>;
}

export function movesRepository({ moves }: Tables): MovesRepository {
  return {
    list: () => moves.values(),
    save: (move) => moves.set(move.id, move),
    remove: (id) => moves.delete(id),
  };
}
