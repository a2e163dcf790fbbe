import type { Tables } from "../tables.ts";

/** For each server, and for all DMs, the time up to which messages are handled. */
export interface WatermarksRepository {
  list(): Promise<[scope: string, at: number][]>;
  save(scope: string, at: number): Promise<void>;
}

export function watermarksRepository({ watermarks }: Tables): WatermarksRepository {
  return {
    list: () => watermarks.all(),
    save: (scope, at) => watermarks.set(scope, at),
  };
}
