import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import { unlessMissing } from "../files/files.ts";
import type { Confinement } from "./confinement.ts";
import { REFUSED_HOSTS_FILE, sessionFolder } from "./session-folder.ts";

/** A program can make up any number of names. */
const MOST_TOLD = 20;

/** The hosts that people allow from Discord, beyond those of the config. */
export interface HostRules {
  allowedFor(session: Session): Promise<string[]>;
  /** Tells the session's thread of a refused host, with a button that allows it. */
  offer(session: Session, host: string, remark: string): Promise<void>;
}

/** Tells each session's thread once of each refused host. A file that the session cannot see has those told. */
export class RefusedHosts {
  readonly #told = new Map<string, Set<string>>();
  readonly #settings: Settings;
  readonly #rules?: HostRules;

  constructor(settings: Settings, rules: HostRules | undefined) {
    this.#settings = settings;
    this.#rules = rules;
  }

  /** Gives what to call with each host that the process is refused. */
  async notifierFor(confinement: Confinement): Promise<(host: string) => Promise<void>> {
    const { owner, session, notify, isInTerminal, isUnwanted } = confinement;
    const file = join(await sessionFolder(this.#settings, owner), REFUSED_HOSTS_FILE);
    const told = isInTerminal ? new Set<string>() : await this.#toldTo(owner, file);
    return async (host) => {
      if ((await isUnwanted?.(host)) || told.has(host) || told.size >= MOST_TOLD) return;
      told.add(host);
      const remark = told.size === MOST_TOLD ? " Further hosts are refused without a word." : "";
      if (session && this.#rules) await this.#rules.offer(session, host, remark);
      else await notify?.(`The sandbox refused ${quote(host)}. To allow it, add it to \`sandbox.network\`.${remark}`);
      if (!isInTerminal) await unlessMissing(appendFile(file, `${host}\n`));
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
