import { type Scope, scopeIdOf, type UnconfinedChoice } from "../../domain/unconfined.ts";
import type { Tables } from "../tables.ts";

/** The projects and workspaces for which an owner has tapped Run unconfined. */
export function unconfinedRepository({ unconfined }: Tables) {
  return {
    find: (scope: Scope): Promise<UnconfinedChoice | undefined> => unconfined.get(scopeIdOf(scope)),
    list: (): Promise<UnconfinedChoice[]> => unconfined.values(),
    save: (choice: UnconfinedChoice): Promise<void> => unconfined.set(choice.scopeId, choice),
    remove: (scope: Scope): Promise<void> => unconfined.delete(scopeIdOf(scope)),
    removeById: (scopeId: string): Promise<void> => unconfined.delete(scopeId),
  };
}
