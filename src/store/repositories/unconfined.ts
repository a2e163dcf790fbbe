import { type Scope, scopeIdOf, type UnconfinedChoice } from "../../domain/unconfined.ts";
import type { Tables } from "../tables.ts";

/** The projects and workspaces for which an owner has tapped Run unconfined. */
export interface UnconfinedRepository {
  find(scope: Scope): Promise<UnconfinedChoice | undefined>;
  save(choice: UnconfinedChoice): Promise<void>;
  remove(scope: Scope): Promise<void>;
}

export function unconfinedRepository({ unconfined }: Tables): UnconfinedRepository {
  return {
    find: (scope) => unconfined.get(scopeIdOf(scope)),
    save: (choice) => unconfined.set(choice.scopeId, choice),
    remove: (scope) => unconfined.delete(scopeIdOf(scope)),
  };
}
