import { KeyedMutex } from "../base/keyed-mutex.ts";
import type { CardButton } from "../domain/card.ts";
import type { Change } from "../domain/change.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";

export interface Additions {
  lines?: string[];
  buttons?: CardButton[];
}

export interface FinishedCheck {
  /** `checkOf` it has passed or failed. */
  change: Change;
  session: Session;
  /** The turn that waits for the check, if one does. */
  turn?: Turn;
  isFirstTry: boolean;
}

/** What a later feature adds to the card, and hears of the change. */
export interface CardExtension {
  /** Its lines go below the check's, and its buttons before Discard. It is asked each time the card is shown. */
  additionsTo?(change: Change, session: Session): Promise<Additions>;
  /** Throws a `Refusal` while the worktree must not be undone or discarded. */
  refuseIfInUse?(change: Change): Promise<void>;
  /** Awaited after each turn and each other check. It comes again for a tree whose result was known already. */
  afterCheck?(finished: FinishedCheck): Promise<void>;
  /** Called under the change's lock, so it only starts work. */
  onSave?(change: Change): void;
}

/** What this feature keeps in memory, for one host. */
interface Shared {
  /** Both by the change's id. */
  locks: KeyedMutex;
  checkLocks: KeyedMutex;
  /** The checks that run or wait. */
  checks: Set<{ session: Session; abort: AbortController }>;
  extensions: CardExtension[];
  /** Leaves the checks that no turn waits for to the next start. */
  shutdown: AbortController;
}

const byHost = new WeakMap<HostContext, Shared>();

export function sharedBy(host: HostContext): Shared {
  const shared = byHost.get(host) ?? {
    locks: new KeyedMutex(),
    checkLocks: new KeyedMutex(),
    checks: new Set(),
    extensions: [],
    shutdown: new AbortController(),
  };
  byHost.set(host, shared);
  return shared;
}

/** Call it while the feature is being made. */
export function extendCard(host: HostContext, extension: CardExtension): void {
  sharedBy(host).extensions.push(extension);
}

export async function refuseIfInUse(host: HostContext, change: Change): Promise<void> {
  for (const extension of sharedBy(host).extensions) await extension.refuseIfInUse?.(change);
}
