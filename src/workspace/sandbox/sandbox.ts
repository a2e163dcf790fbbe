import { messageOf } from "../../base/errors.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import { removeTree } from "../files/files.ts";
import { PrivateGit } from "../git/private/private-git.ts";
import { runProgram } from "../programs/run-program.ts";
import { pipedSpec, shellSpec } from "../programs/shell.ts";
import type { ProcessSpec } from "../programs/spec.ts";
import type { ConfinedProcess, Confinement } from "./confinement.ts";
import { openGateway } from "./gateway.ts";
import { mountsOf } from "./git-rules.ts";
import { launchOf } from "./launch.ts";
import { RefusedHosts } from "./refused-hosts.ts";
import { NO_RULES, sandboxRules } from "./sandbox-rules.ts";
import { prepareCaches, pruneCaches, sessionFolder } from "./session-folder.ts";
import { cannotStart, canReachProxy, explainFailure, missingRequirement } from "./start-failure.ts";
import { Wrapper } from "./wrapper.ts";

export type { ConfinedProcess, Confinement, Mount } from "./confinement.ts";
export { startFailureIn } from "./start-failure.ts";

/** Confines native commands and coding agents alike. */
export class Sandbox {
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #wrapper: Wrapper;
  readonly #git: PrivateGit;
  readonly #refused: RefusedHosts;
  /** Each process that is not tidied yet, with its owner. */
  readonly #running = new Map<ConfinedProcess["tidy"], string>();

  constructor(settings: Settings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#git = new PrivateGit(settings, log);
    this.#wrapper = new Wrapper(settings);
    this.#refused = new RefusedHosts(settings);
  }

  /** How to run a program confined, with its input and output untouched. Refuses where the sandbox cannot start. */
  async confine(spec: ProcessSpec, confinement: Confinement): Promise<ConfinedProcess> {
    const { line, env, tidy } = await this.#prepare(spec, confinement);
    return { spec: { command: "/bin/sh", args: ["-c", line], cwd: spec.cwd, env }, tidy };
  }

  /** The confined form of `shellSpec`. */
  async confineShell(command: string, cwd: string, confinement: Confinement): Promise<ConfinedProcess> {
    const { line, env, tidy } = await this.#prepare({ command: "bash", args: ["-c", command], cwd }, confinement);
    // The shell's pipe stays outside: all inside is killed when the command ends, with output still on its way.
    return { spec: pipedSpec(this.#settings, line, cwd, env), tidy };
  }

  /** The session's private folder, which may not exist yet. Pass a subfolder in `write`. `tmp` and `cache` are taken. */
  folderOf(owner: string): Promise<string> {
    return sessionFolder(this.#settings, owner);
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
    await removeTree(await this.folderOf(owner));
  }

  /** Carries over the commits that a killed bot left behind. */
  recover(): Promise<void> {
    return this.#git.recover();
  }

  async prune(olderThan: number): Promise<void> {
    await pruneCaches(this.#settings, olderThan, [...this.#running.values()]);
  }

  /** Call it once the processes have ended. */
  async close(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((tidy) => tidy()));
    await this.#wrapper.close();
  }

  async #prepare(
    spec: ProcessSpec,
    confinement: Confinement,
  ): Promise<{ line: string; env: Record<string, string>; tidy: ConfinedProcess["tidy"] }> {
    const settings = this.#settings;
    const hosts = [...confinement.rules.network, ...(confinement.hosts ?? [])];
    const missing = missingRequirement(settings, hosts.length > 0);
    if (missing) throw cannotStart(missing);

    const steps: (() => Promise<void>)[] = [];
    let tidied: Promise<void> | undefined;
    const tidy = async (): Promise<void> => {
      tidied ??= Promise.all(steps.map((step) => step())).then(() => undefined);
      await tidied.finally(() => this.#running.delete(tidy));
    };
    this.#running.set(tidy, confinement.owner);
    try {
      const caches = await prepareCaches(settings, confinement.owner, hosts.length > 0);
      const rules = await sandboxRules(settings, confinement, caches.write);
      steps.push(...rules.removeAfter.map((file) => () => removeTree(file)));
      const layouts = await Promise.all(rules.gitFolders.map((folder) => this.#git.layoutFor(folder)));
      for (const layout of layouts) rules.mounts.push(...mountsOf(layout));
      // With no host listed it passes nothing, but the thread still hears what was wanted.
      const gateway = canReachProxy(settings)
        ? await openGateway(settings, hosts, await this.#onRefusal(confinement))
        : undefined;
      if (gateway) steps.push(gateway.close);
      const launch = launchOf(settings, spec, gateway);

      const wrapping = this.#wrapper.wrap(launch, rules, gateway);
      const user = { owner: confinement.owner, tell: (notice: string) => this.#tell(confinement, notice) };
      const opening = layouts.map(async (layout) => steps.push(await this.#git.open(layout, user)));
      // All must have ended before a failure is tidied up.
      await Promise.allSettled([wrapping, ...opening]);
      await Promise.all(opening);
      const { TMPDIR = "", ...env } = { ...caches.env, ...spec.env };
      return {
        line: `exec ${await wrapping}`,
        // At the first level, bash takes a socket for a remote login and reads ~/.bashrc.
        env: { ...env, ...launch.env, BOBBIN_TMPDIR: TMPDIR, SHLVL: "1" },
        tidy,
      };
    } catch (error) {
      await tidy();
      throw error;
    }
  }

  async #onRefusal(confinement: Confinement): Promise<(entry: string) => void> {
    const tell = await this.#refused.tellerFor(confinement);
    return (entry) => {
      this.#log.debug({ owner: confinement.owner, host: entry }, "The sandbox refused a host");
      inBackground(this.#log, "telling of a refused host", tell(entry));
    };
  }

  #tell({ notify }: Confinement, notice: string): void {
    if (notify) inBackground(this.#log, "posting the sandbox's notice", notify(notice));
  }
}

/** Why the sandbox cannot start, and the fix. It tries a real command. */
export async function sandboxProblem(settings: Settings, needsNetwork = false): Promise<string | undefined> {
  const missing = missingRequirement(settings, needsNetwork);
  if (missing) return missing;
  const wrapper = new Wrapper(settings);
  try {
    const line = await wrapper.wrap({ prelude: "", script: "true" }, NO_RULES);
    const trial = await runProgram(settings, shellSpec(settings, line, "/"));
    return trial.code === 0 ? undefined : explainFailure(trial.stdout);
  } catch (error) {
    return messageOf(error);
  } finally {
    await wrapper.close();
  }
}
