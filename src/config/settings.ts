import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Secrets } from "../base/secrets.ts";
import type { Environment, Variables } from "./environment.ts";
import type { Config } from "./schema.ts";

/** All that the operator set, checked. */
export interface Settings {
  config: Config;
  env: Environment;
  /** The process's environment over `.env`. It holds secrets: a child process gets only a few of these. */
  variables: Variables;
  envFile: string;
  configFile: string;
  dataDir: string;
  secrets: Secrets;
}

export function resolvePath(base: string, path: string): string {
  return resolve(base, path.replace(/^~(?=$|[/\\])/, homedir()));
}

/** A folder named in the config, where a relative path starts at the config file. */
export function resolveFolder({ configFile }: Settings, folder: string): string {
  return resolvePath(dirname(configFile), folder);
}
