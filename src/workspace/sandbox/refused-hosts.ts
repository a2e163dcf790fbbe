import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { unlessMissing } from "../files/files.ts";
import type { Confinement } from "./confinement.ts";
import { REFUSED_HOSTS_FILE, sessionFolder } from "./session-folder.ts";

/** A program can make up any number of names. */
const MOST_TOLD = 20;

/** Tells each session's thread once of each refused host. A file that the session cannot see has those told. */
export class RefusedHosts {
  readonly #told = new Map<string, Set<string>>();
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Gives what to call with each host that the process is refused. */
  async tellerFor({ owner, rules, notify, isInTerminal }: Confinement): Promise<(entry: string) => Promise<void>> {
    const file = join(await sessionFolder(this.#settings, owner), REFUSED_HOSTS_FILE);
    const told = isInTerminal ? new Set<string>() : await this.#toldTo(owner, file);
    return async (entry) => {
      if (!notify || told.has(entry) || told.size >= MOST_TOLD) return;
      told.add(entry);
      await notify(noticeOf(entry, rules.network, told.size === MOST_TOLD));
      if (!isInTerminal) await unlessMissing(appendFile(file, `${entry}\n`));
    };
  }

  forget(owner: string): void {
    this.#told.delete(owner);
  }

  async #toldTo(owner: string, file: string): Promise<Set<string>> {
    const stored = this.#told.has(owner) ? undefined : await unlessMissing(readFile(file, "utf8"));
    const told = this.#told.get(owner) ?? new Set(stored?.split("\n").filter(Boolean));
    this.#told.set(owner, told);
    return told;
  }
}

function noticeOf(entry: string, listed: string[], isLast: boolean): string {
  const line = `sandbox: { network: [${[...listed, entry].map((host) => JSON.stringify(host)).join(", ")}] }`;
  const last = isLast ? " Further hosts are refused without a word." : "";
  return `The sandbox refused ${quote(entry)}. To allow it, put ${quote(line, 1000)} in \`agents.defaults\`, or in the agent's own entry, and run \`/admin reload\`.${last}`;
}
