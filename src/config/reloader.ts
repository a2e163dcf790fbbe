import { EventEmitter } from "node:events";
import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../base/errors.ts";
import type { Environment } from "./environment.ts";
import type { Config } from "./schema.ts";
import type { Settings } from "./settings.ts";

/** What a process uses only as it starts. A reload names a change to these, and keeps the old value. */
const FIXED_SECTIONS: (keyof Config)[] = ["http", "mcp"];
const FIXED_VARIABLES: (keyof Environment)[] = [
  ...(["DISCORD_TOKEN", "DISCORD_API_URL", "DATABASE_URL", "BOBBIN_DATA_DIR", "BOBBIN_WORKER", "LOG_LEVEL"] as const),
  ...(["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "BOBBIN_HTTP_PORT"] as const),
];

/** Keys and variables by name, never with their values. */
export interface Reloaded {
  changed: string[];
  needRestart: string[];
}

const isSection = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function differences(before: unknown, after: unknown, path: string[] = []): string[] {
  if (!isSection(before) || !isSection(after)) return isDeepStrictEqual(before, after) ? [] : [path.join(".")];
  return Object.keys({ ...before, ...after }).flatMap((key) => differences(before[key], after[key], [...path, key]));
}

const pick = <T>(from: T, keys: (keyof T)[]): object => Object.fromEntries(keys.map((key) => [key, from[key]]));
const hasText = (file: string): boolean => Boolean(statSync(file, { throwIfNoEntry: false })?.size);

/**
 * Changes a process's one `Settings` in place. So read a setting where it is used, and keep no copy; whatever must
 * keep one listens for `reloaded`.
 */
export class Reloader extends EventEmitter<{ reloaded: [] }> {
  readonly #settings: Settings;
  readonly #read: () => Settings;
  #hadFile: boolean;

  /** `read` refuses settings that this process could not start with. */
  constructor(settings: Settings, read: () => Settings) {
    super();
    this.#settings = settings;
    this.#read = read;
    this.#hadFile = hasText(settings.configFile);
  }

  /** All or nothing. A refusal lists the problems. */
  reload(): Reloaded {
    const settings = this.#settings;
    // The defaults would lift every limit that the file had set.
    if (this.#hadFile && !hasText(settings.configFile))
      throw new Refusal(`${settings.configFile} is gone or empty. Put it back, or write {} in it for the defaults.`);
    const fresh = this.#read();
    const config = { ...fresh.config, ...pick(settings.config, FIXED_SECTIONS) };
    const env = { ...fresh.env, ...pick(settings.env, FIXED_VARIABLES) };
    const changed = [...differences(settings.config, config), ...differences(settings.env, env)];
    const needRestart = [...differences(config, fresh.config), ...differences(env, fresh.env)];

    settings.secrets.add(fresh.secrets);
    Object.assign(settings, { config, env, variables: fresh.variables, configFile: fresh.configFile });
    this.#hadFile = hasText(settings.configFile);
    this.emit("reloaded");
    return { changed, needRestart };
  }
}
