import type { Tables } from "../tables.ts";

/** For each server, and for all DMs, the time up to which messages are handled. */
export function watermarksRepository({ watermarks }: Tables) {
  return {
    list: (): Promise<[scope: string, at: number][]> => watermarks.all(),
    save: (scope: string, at: number): Promise<void> => watermarks.set(scope, at),
  };
}
