import { basename } from "node:path";
import { MINUTE } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { expandRegistries } from "../../config/sandbox.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import { removeTree } from "../files/files.ts";
import { type BranchPlaces, PrivateGit } from "../git/private/private-git.ts";
import { pipedSpec, requireBash } from "../programs/shell.ts";
import type { ProcessSpec } from "../programs/spec.ts";
import type { ConfinedProcess, Confinement } from "./confinement.ts";
import { homeVariables, proxyVariables } from "./environment.ts";
import type { HostPolicy } from "./gateway.ts";
import { mountsOf } from "./git-rules.ts";
import { Installations } from "./installations.ts";
import { confinedWords } from "./launch.ts";
import { type HostRules, RefusedHosts } from "./refused-hosts.ts";
import { linksInHome, sandboxRules } from "./sandbox-rules.ts";
import { CAN_MOVE_HOME, cacheSettingsFor, Seeds } from "./seeds.ts";
import {
  allSessionFolders,
  folderNameOf,
  openSessionFolders,
  pruneSessionFolder,
  sessionFolder,
} from "./session-folder.ts";
import { SessionMachine } from "./session-machine.ts";
import { filesForHome } from "./tool-settings.ts";

export type { ConfinedProcess, Confinement, Mount } from "./confinement.ts";
export { startFailureIn } from "./start-failure.ts";
export { sandboxProblem } from "./trial.ts";

/** Making a session's network costs more than a command, so it waits this long for the next one. */
const MACHINE_IDLE_MS = MINUTE;

/** With no store to ask, no other task's branch is known to be public. */
const UNKNOWN_PLACES: BranchPlaces = async () => new Map();

type Cleanup = () => Promise<void> | void;

/** Confines native commands and coding agents alike. */
export class Sandbox {
  readonly seeds: Seeds;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #installations: Installations;
  readonly #git: PrivateGit;
  readonly #hostRules?: HostRules;
  readonly #refused: RefusedHosts;
  readonly #machines = new Map<string, SessionMachine>();
  /** By a folder's name. No process starts in a HOME that is being removed. */
  readonly #removals = new KeyedMutex();
  /** The processes that still need cleaning up. */
  readonly #running = new Set<ConfinedProcess["tidy"]>();

  constructor(settings: Settings, log: Logger, hostRules?: HostRules, placesOf = UNKNOWN_PLACES) {
    this.#hostRules = hostRules;
    this.#settings = settings;
    this.#log = log;
    this.seeds = new Seeds(settings, log);
    this.#git = new PrivateGit(settings, log, placesOf);
    this.#installations = new Installations(settings);
    this.#refused = new RefusedHosts(settings, hostRules);
  }

  /** How to run a program confined, with its input and output untouched. Refuses where the sandbox cannot start. */
  async confine(spec: ProcessSpec, confinement: Confinement): Promise<ConfinedProcess> {
    const cleanups: Cleanup[] = [];
    let tidied: Promise<unknown> | undefined;
    const tidy = async (): Promise<void> => {
      tidied ??= Promise.all(cleanups.map((cleanup) => cleanup()));
      await tidied.finally(() => this.#running.delete(tidy));
    };
    this.#running.add(tidy);
    try {
      return { spec: await this.#prepare(spec, confinement, cleanups), tidy };
    } catch (error) {
      await tidy();
      throw error;
    }
  }

  /** The confined form of `shellSpec`. */
  async confineShell(line: string, cwd: string, confinement: Confinement): Promise<ConfinedProcess> {
    const shell = { command: requireBash(this.#settings), args: ["-c", line], cwd };
    const { spec, tidy } = await this.confine(shell, confinement);
    // The shell's pipe stays outside: all inside is killed when the command ends, with output still on its way.
    return { spec: pipedSpec(this.#settings, spec), tidy };
  }

  /** The session's private folder, which may not exist yet. Pass a subfolder in `write`. `home` and `tmp` are taken. */
  folderOf(owner: string): Promise<string> {
    return sessionFolder(this.#settings, owner);
  }

  /** Those that people have allowed from Discord. */
  async hostsAllowedFor(session: Session): Promise<string[]> {
    return (await this.#hostRules?.allowedFor(session)) ?? [];
  }

  /** Brings the repositories up to date with what the session's running processes have committed. A failure loses none. */
  settle(owner: string): Promise<void> {
    return this.#git
      .settle(owner)
      .catch((err: unknown) => this.#log.warn({ err, owner }, "Commits are carried over late"));
  }

  /** For a session that is gone for good. */
  async forget(owner: string): Promise<void> {
    this.#refused.forget(owner);
    await this.#closeMachine(owner);
    await this.#removals.run(folderNameOf(owner), async () => removeTree(await this.folderOf(owner)));
  }

  /** Carries over the commits that a killed bot left behind. */
  recover(): Promise<void> {
    return this.#git.recover();
  }

  async prune(olderThan: number): Promise<void> {
    for (const folder of await allSessionFolders(this.#settings)) {
      const name = basename(folder);
      await this.#removals.run(name, async () => {
        const isInUse = [...this.#machines].some(([owner, { users }]) => users > 0 && folderNameOf(owner) === name);
        if (!isInUse) await pruneSessionFolder(folder, olderThan);
      });
    }
  }

  /** Call it once the processes have ended. */
  async close(): Promise<void> {
    await Promise.all([...this.#running].map((tidy) => tidy()));
    await Promise.all([...this.#machines.keys()].map((owner) => this.#closeMachine(owner)));
  }

  async #prepare(spec: ProcessSpec, confinement: Confinement, cleanups: Cleanup[]): Promise<ProcessSpec> {
    const settings = this.#settings;
    const { owner, workspace, worktree } = confinement;
    const machine = this.#useMachine(owner, cleanups);
    const installed = this.#installations.current();
    const movedHome = await this.#removals.run(folderNameOf(owner), () => this.#seedHome(confinement));
    const [folders, tools] = await Promise.all([
      openSessionFolders(settings, owner),
      machine.toolSettings(worktree?.repository ?? workspace),
    ]);
    const policy = await this.#hostPolicyOf(confinement, tools.registryHosts);
    cleanups.push(() => machine.network.leave(policy));

    const joining = machine.network.join(policy);
    const mounting = (async () => {
      const rules = await sandboxRules(settings, confinement, { folders, installed, certificates: tools.certificates });
      cleanups.push(...rules.removeAfter.map((file) => () => removeTree(file)));
      if (movedHome) rules.mounts.push({ source: folders.home, target: movedHome, writable: true });
      const user = { owner, tell: (notice: string) => this.#tell(confinement, notice) };
      for (const folder of rules.gitFolders) {
        const layout = await this.#git.layoutFor(folder);
        cleanups.push(await this.#git.open(layout, user));
        rules.mounts.push(...mountsOf(layout, confinement.isReadOnly));
      }
      return rules;
    })();
    // Both must have ended before a failure is tidied up.
    await Promise.allSettled([joining, mounting]);
    const [proxy, rules] = await Promise.all([joining, mounting]);
    const files = new Map([...filesForHome(tools, proxy), ...(movedHome ? cacheSettingsFor(movedHome) : [])]);
    await machine.updateHome(folders, files, linksInHome(settings, confinement, installed));

    const { namespace } = machine.network;
    const [command = "", ...args] = await confinedWords(settings, {
      words: [spec.command, ...spec.args],
      cwd: spec.cwd,
      env: homeVariables(movedHome ?? folders.home, namespace ? "/tmp" : folders.tmp, proxy),
      rules,
      tmp: folders.tmp,
      namespace,
      proxy,
    });
    return { command, args, cwd: spec.cwd, env: { ...tools.env, ...spec.env, ...proxyVariables(proxy) } };
  }

  /** A project's checkout starts with the project's caches. Returns where it sees its HOME. */
  async #seedHome({ owner, session, worktree }: Confinement): Promise<string | undefined> {
    if (!CAN_MOVE_HOME || !session?.project || !worktree) return undefined;
    await this.seeds.copyTo(owner, { project: session.project, repository: worktree.repository });
    return this.seeds.homePath();
  }

  #useMachine(owner: string, cleanups: Cleanup[]): SessionMachine {
    const machine = this.#machines.get(owner) ?? new SessionMachine(this.#settings, this.#log);
    this.#machines.set(owner, machine);
    clearTimeout(machine.idleTimer);
    machine.users++;
    cleanups.push(() => {
      if (--machine.users > 0 || this.#machines.get(owner) !== machine) return;
      const close = (): void => inBackground(this.#log, "closing a sandbox", this.#closeMachine(owner));
      machine.idleTimer = setTimeout(close, MACHINE_IDLE_MS).unref();
    });
    return machine;
  }

  async #closeMachine(owner: string): Promise<void> {
    const machine = this.#machines.get(owner);
    this.#machines.delete(owner);
    clearTimeout(machine?.idleTimer);
    await machine?.network.close();
  }

  async #hostPolicyOf(confinement: Confinement, registryHosts: string[]): Promise<HostPolicy> {
    const { owner, session, rules, hosts = [] } = confinement;
    const listed = expandRegistries([...rules.network, ...hosts], registryHosts);
    const tell = await this.#refused.notifierFor(confinement);
    return {
      allowed: async () => [...listed, ...(session ? await this.hostsAllowedFor(session) : [])],
      onRefused: (entry) => {
        this.#log.debug({ owner, host: entry }, "The sandbox refused a host");
        inBackground(this.#log, "telling of a refused host", tell(entry));
      },
    };
  }

  #tell({ notify }: Confinement, notice: string): void {
    if (notify) inBackground(this.#log, "posting the sandbox's notice", notify(notice));
  }
}
