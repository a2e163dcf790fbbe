import { KeyedMutex } from "../base/keyed-mutex.ts";
import { BindingManager } from "../bindings/manager.ts";
import type { Place } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import { Scheduler } from "../schedules/scheduler.ts";
import { Fleet } from "../sessions/fleet.ts";
import { Absences } from "./absences.ts";
import { Access } from "./access.ts";
import type { Connection } from "./connection.ts";
import { Pager } from "./interactions/pager.ts";
import { RateLimit } from "./rate-limit.ts";
import { fireSchedule } from "./spawning.ts";
import { StoreAlarm } from "./store-alarm.ts";
import { Threads } from "./threads.ts";

/** The parts of the Discord process that messages, commands and buttons act on. */
export interface Bot extends Connection {
  access: Access;
  fleet: Fleet;
  bindings: BindingManager;
  threads: Threads;
  scheduler: Scheduler;
  pager: Pager;
  rateLimit: RateLimit;
  storeAlarm: StoreAlarm;
  absences: Absences;
  /** One lane for each channel, in which its messages and its expiry keep their order. */
  inbound: KeyedMutex;
  channelSessionAt(place: Place, userId: string): Promise<Session>;
}

export function assembleBot(connection: Connection): Bot {
  const fleet = new Fleet(connection);
  const inbound = new KeyedMutex();
  const bindings = new BindingManager(connection, fleet, inbound);
  const bot: Bot = {
    ...connection,
    fleet,
    inbound,
    bindings,
    access: new Access(connection),
    threads: new Threads(connection, bindings, fleet),
    scheduler: new Scheduler(connection, (schedule, cause) => fireSchedule(bot, schedule, cause)),
    pager: new Pager(connection.settings.secrets),
    rateLimit: new RateLimit(connection.clock),
    storeAlarm: new StoreAlarm(connection),
    absences: new Absences(connection, fleet.records),
    channelSessionAt: (place, userId) =>
      fleet.channelSessionAt(place, userId, userId === connection.application.ownerId),
  };
  return bot;
}
