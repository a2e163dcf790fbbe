import { KeyedMutex } from "../base/keyed-mutex.ts";
import { BindingManager } from "../sessions/bindings/manager.ts";
import type { FrontParts } from "../sessions/parts.ts";
import { Sessions } from "../sessions/sessions.ts";
import { Access } from "./access.ts";
import type { Connection } from "./connection.ts";
import type { BotMessageClaim, MessageClaim } from "./inbound/claim.ts";
import type { OfferedCommand } from "./interactions/offer.ts";
import { Pager } from "./interactions/pager.ts";
import { RateLimit } from "./rate-limit.ts";
import { StoreAlarm } from "./store-alarm.ts";
import { Threads } from "./threads.ts";
import { WorkerAbsences } from "./worker-absences.ts";

/** The parts of the Discord process that messages, commands and buttons act on. */
export interface Bot extends Connection, FrontParts {
  access: Access;

  threads: Threads;

  /** A feature adds its claim while it is being made. */
  messageClaims: MessageClaim[];
  botMessageClaims: BotMessageClaim[];
  /** Every feature's, once they are all made. */
  commands: OfferedCommand[];
  pager: Pager;
  rateLimit: RateLimit;
  storeAlarm: StoreAlarm;
  absences: WorkerAbsences;
}

export function assembleBot(connection: Connection): Bot {
  const sessions = new Sessions(connection);
  const channelLocks = new KeyedMutex();
  const bindings = new BindingManager(connection, sessions, channelLocks);
  return {
    ...connection,
    sessions,
    channelLocks,
    bindings,
    access: new Access(connection),
    threads: new Threads(connection, bindings, sessions),
    closeSteps: [],
    transferSteps: [],
    spawnSteps: [],
    messageClaims: [],
    botMessageClaims: [],
    commands: [],
    pager: new Pager(connection.settings.secrets),
    rateLimit: new RateLimit(connection.clock),
    storeAlarm: new StoreAlarm(connection),
    absences: new WorkerAbsences(connection, sessions.records),
    channelSessionAt: (place, userId) =>
      sessions.channelSessionAt(place, userId, userId === connection.application.ownerId),
  };
}
