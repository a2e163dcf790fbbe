import type { Schedule } from "../../domain/schedule.ts";

import type { Tables } from "../tables.ts";

/** Tasks that run at set times. */
export interface SchedulesRepository {
  list(): Promise<Schedule[]>;
  save(schedule: Schedule): Promise<void>;
  remove(id: string): Promise<void>;
}

export function schedulesRepository({ schedules }: Tables): SchedulesRepository {
  return {
    list: () => schedules.values(),
    save: (schedule) => schedules.set(schedule.id, schedule),
    remove: (id) => schedules.delete(id),
  };
}
