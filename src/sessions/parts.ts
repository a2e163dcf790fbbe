import type { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Person, Place } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import type { SpawnRequest } from "../domain/spawn.ts";
import type { ThreadRequest, ThreadWait } from "../transport/contracts/threads.ts";
import type { Services } from "../transport/services.ts";
import type { BindingManager } from "./bindings/manager.ts";
import type { Sessions } from "./sessions.ts";

/** A person, with their roles in the current server. */
export interface Member extends Person {
  roles: string[];
  managesServer: boolean;
}

/** Runs before a session is closed. It may give a phrase for the reply, such as "paused 2 jobs". */
export type CloseStep = (session: Session, cause: string) => Promise<string | undefined>;

/** May change what a person's spawn asks for, before a worker gets it. */
export type SpawnStep = (request: SpawnRequest) => Promise<SpawnRequest>;

/** Gives `to` what `from` has in a session that is handed over. A crash can repeat it. */
export type TransferStep = (session: Session, from: string, to: Person) => Promise<void>;

/** The parts of the front that need no discord.js to be used. `src/discord/bot.ts` builds them. */
export interface FrontParts extends Services {
  sessions: Sessions;
  bindings: BindingManager;
  /** One lock for each channel, so that its messages, its binding's changes and its expiry keep their order. */
  channelLocks: KeyedMutex;
  /** A feature adds its steps while it is being made. */
  closeSteps: CloseStep[];
  transferSteps: TransferStep[];
  spawnSteps: SpawnStep[];
  stopping: AbortSignal;
  access: {
    isOwner(userId: string): boolean;
    mayPromptNow(userId: string, place: Place): Promise<boolean>;
  };
  threads: {
    open(request: ThreadRequest, moves?: boolean): Promise<Place | ThreadWait>;
    requireCanPost(place: Place): Promise<void>;
    isDeleted(place: Place): Promise<boolean>;
  };
  absences: { noteMail(worker: string, place: Place): Promise<void> };
  channelSessionAt(place: Place, userId: string): Promise<Session>;
}

/** Who asks for something, and where. */
export interface Asker {
  bot: FrontParts;
  place: Place;
  member: Member;
  /** The id of the command or click. The ids of whatever it starts follow from it. */
  cause: string;
  /** By Discord's clock. */
  askedAt: number;
}
