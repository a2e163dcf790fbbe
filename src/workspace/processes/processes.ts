import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { codeOf, messageOf, Refusal, ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { BranchPlaces } from "../git/private/private-git.ts";
import type { Breach } from "../limits/breach.ts";
import { releaseReserve } from "../limits/disk-space.ts";
import { LimitWatch } from "../limits/limit-watch.ts";
import type { LimitScope, Watched } from "../limits/watched.ts";
import { childEnvironment } from "../programs/child-environment.ts";
import type { ProcessSpec } from "../programs/spec.ts";
import type { HostRules } from "../sandbox/refused-hosts.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { BackgroundCommands } from "./background.ts";
import type { Child } from "./child.ts";
import { type Priority, wordsAtPriority } from "./priority.ts";
import { endFamily, type Family, findMembers, MARKER_VARIABLE } from "./process-family.ts";
import { ProcessRecords } from "./process-records.ts";
import { processTable } from "./process-table.ts";

export type { Child, Exit } from "./child.ts";
export { childEnvironment, type ProcessSpec };

export interface SpawnOptions {
  priority?: Priority;
  /** Without it, no limit applies. */
  scope?: LimitScope;
}

/** Every long-lived child process starts here, so that none inherits a secret or outlives its session. */
export class Processes {
  readonly background: BackgroundCommands;
  readonly sandbox: Sandbox;
  readonly limits: LimitWatch;
  readonly #owners = new Map<Child, string>();
  /** One scan of a family at a time, or an older scan could overwrite a newer one. */
  readonly #looks = new KeyedMutex();
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #records: ProcessRecords;
  #closed = false;

  constructor(settings: Settings, log: Logger, hostRules?: HostRules, placesOf?: BranchPlaces) {
    this.background = new BackgroundCommands(log);
    this.sandbox = new Sandbox(settings, log, hostRules, placesOf);
    this.limits = new LimitWatch(settings, log);
    this.#settings = settings;
    this.#log = log;
    this.#records = new ProcessRecords(settings.dataDir, log);
  }

  /** `owner` is a session key. Read the child's output at once: Node discards what is unread when it exits. */
  async spawn(owner: string, spec: ProcessSpec, { priority = "low", scope }: SpawnOptions = {}): Promise<Child> {
    if (scope) await this.limits.noteStart(scope, priority);
    if (this.#closed) throw new ShuttingDown();
    const marker = randomUUID();
    const env = { ...childEnvironment(this.#settings), ...spec.env, [MARKER_VARIABLE]: marker };
    const [command = "", ...args] = wordsAtPriority(this.#settings, { ...spec, env }, priority);
    let started: ChildProcessWithoutNullStreams;
    try {
      started = spawn(command, args, { cwd: spec.cwd, env, detached: true });
      if (started.pid === undefined) await once(started, "spawn");
    } catch (error) {
      const message = `Cannot start ${quote(spec.command)} in ${quote(spec.cwd)}: ${quote(messageOf(error))}.`;
      throw new Refusal(message, { cause: error });
    }
    try {
      return this.#adopt(owner, started, marker, priority, scope);
    } catch (error) {
      started.kill("SIGKILL");
      throw error;
    }
  }

  async endAllOf(owner: string): Promise<void> {
    this.background.forget(owner);
    await Promise.all([...this.#owners].flatMap(([child, key]) => (key === owner ? [child.end()] : [])));
  }

  /** Ends what a killed bot on this data folder left running. */
  async endLeftovers(): Promise<void> {
    await Promise.all((await this.#records.abandoned()).map((family) => this.#end(family, false)));
    await this.sandbox.recover();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#owners.keys()].map((child) => child.end()));
    await this.sandbox.close();
  }

  #adopt(
    owner: string,
    started: ChildProcessWithoutNullStreams,
    marker: string,
    priority: Priority,
    scope?: LimitScope,
  ): Child {
    const leader = processTable.find(started.pid ?? 0);
    if (!leader) throw new Error(`The process table does not show the new process ${started.pid}.`);
    const family: Family = { marker, leader, known: [] };
    this.#record(family);

    let ending: Promise<void> | undefined;
    let breach: Breach | undefined;
    const watched: Watched | undefined = scope && {
      ...scope,
      family,
      priority,
      end: (passed) => {
        breach = passed;
        inBackground(this.#log, "ending a process at a limit", end());
      },
    };
    const end = (): Promise<void> => {
      if (watched) this.limits.delete(watched);
      ending ??= this.#looks.run(marker, () => this.#end(family, true)).finally(() => this.#owners.delete(child));
      return ending;
    };
    const note = async (): Promise<void> => {
      if (ending) return;
      await findMembers(family);
      this.#record(family);
    };
    const child: Child = {
      process: started,
      exited: new Promise((resolve) => started.once("exit", (code, signal) => resolve({ code, signal }))),
      noteDescendants: () => this.#looks.run(marker, note),
      noteReady: async () => {
        if (watched) watched.agentProcesses ??= await this.#looks.run(marker, () => findMembers(family));
      },
      breach: () => breach,
      lookBack: async () => watched && this.limits.lookBack(watched),
      end,
    };
    started.once("exit", () => inBackground(this.#log, "ending a process's descendants", end()));
    started.on("error", (error) => this.#log.warn({ err: error, owner }, "A child process failed"));
    started.stdin.on("error", (error) => this.#log.debug({ err: error, owner }, "A child process stopped reading"));
    this.#owners.set(child, owner);
    if (watched) this.limits.add(watched);
    return child;
  }

  /** On a full disk a command must still start, since it may be the one that deletes files. */
  #record(family: Family): void {
    try {
      this.#records.save(family);
    } catch (error) {
      if (codeOf(error) !== "ENOSPC") throw error;
      releaseReserve(this.#settings);
      this.#records.save(family);
    }
  }

  async #end(family: Family, ownsGroup: boolean): Promise<void> {
    const survivors = await endFamily(family, ownsGroup);
    if (survivors.length === 0) await this.#records.remove(family.marker);
    else this.#log.warn({ pids: survivors.map(({ pid }) => pid) }, "Some processes could not be ended");
  }
}
