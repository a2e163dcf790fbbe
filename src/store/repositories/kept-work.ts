import type { KeptWork } from "../../domain/kept-work.ts";
import type { Tables } from "../tables.ts";

export interface KeptWorkRepository {
  list(): Promise<KeptWork[]>;
  save(kept: KeptWork): Promise<void>;
  remove(id: string): Promise<void>;
}

export function keptWorkRepository({ keptWork }: Tables): KeptWorkRepository {
  return {
    list: () => keptWork.values(),
    save: (kept) => keptWork.set(kept.id, kept),
    remove: (id) => keptWork.delete(id),
  };
}
