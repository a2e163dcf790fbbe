import { stripVTControlCharacters } from "node:util";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { agentOf } from "../../config/agents.ts";
import type { SandboxConfig } from "../../config/sandbox.ts";
import { isSandboxed } from "../../config/session-settings.ts";
import { DEFAULT_TIMEOUT_MINUTES, type Project } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { repositoryOf } from "../../workspace/git/worktree-git.ts";
import { Command } from "../../workspace/processes/command.ts";
import { shellSpec } from "../../workspace/programs/shell.ts";
import { startFailureIn } from "../../workspace/sandbox/start-failure.ts";
import { confinesWork } from "./confinement.ts";
import { copyFiles } from "./copy.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { learnSecrets } from "./secrets.ts";

/** At three bytes a character, both ends together still fit Discord's 10 MB for a file. */
const LIMITS = { keptChars: 1_500_000, maxOutputBytes: 256 * 2 ** 20 };

/** A worktree of a project, and the session whose code is in it. */
export interface ProjectCheckout {
  session: Session;
  project: Project;
  worktree: Worktree;
  signal: AbortSignal;
  /** Gives it a HOME, `/tmp` and localhost apart from the session's. */
  machineKey?: string;
  /** Nobody waits for it, so it gets only the CPU time that nothing else wants. */
  isBackground?: boolean;
  /** It has deadlines of its own, which starving would make it miss. So it keeps the usual priority. */
  isTimed?: boolean;
  /** More variables for its commands. */
  env?: Record<string, string>;
  /** More folders that they may write when confined. */
  write?: string[];
  /** And more that they may read. */
  read?: string[];
  /** Hears what the sandbox has to tell. */
  notify?(text: string): Promise<void>;
}

interface CommandRules {
  isConfined: boolean;
  rules: SandboxConfig;
  hosts: string[];
  timeoutMs: number;
}

export interface CommandResult {
  passed: boolean;
  /** Without colours and with secrets hidden. Of a huge one, its start and its end. */
  output: string;
  elapsedMs: number;
  /** Such as "exit code 1". */
  summary: string;
  /** A limit or a signal ended it, so its output is not all that it had to say. */
  isCutShort: boolean;
}

/** What the project's commands may do for a session: they are never less confined than it is. */
export async function commandRulesOf(host: HostContext, session: Session, project: Project): Promise<CommandRules> {
  const { settings } = host;
  return {
    isConfined: isSandboxed(settings, session) || (await confinesWork(host, project)),
    rules: agentOf(settings, session.agentId).sandbox,
    hosts: [...new Set([...(session.confinement?.network ?? []), ...project.network])],
    timeoutMs: (project.timeoutMinutes ?? DEFAULT_TIMEOUT_MINUTES) * MINUTE,
  };
}

/**
 * Runs `setup` or `check`. Throws the signal's reason once that aborts. In the background it throws a `Refusal` when
 * its time is up, since it may only have been starved.
 */
export async function runProjectCommand(
  host: HostContext,
  checkout: ProjectCheckout & { line: string; shownAs?: string },
): Promise<CommandResult> {
  const { session, project, worktree, line, signal, notify, machineKey = session.key, isBackground, env } = checkout;
  const { read, write, shownAs = line } = checkout;
  const { settings, clock, processes } = host;
  await learnSecrets(settings, project, worktree);
  const began = clock.monotonic();
  const workspace = worktree.path;
  const { isConfined, rules, hosts, timeoutMs } = await commandRulesOf(host, session, project);
  // Test runners then run once and do not watch, and installers ask nothing.
  const script = `export CI=true; ${line}`;
  const scope = { owner: machineKey, session: { ...session, worktree, cwd: workspace }, workspace, worktree };
  // Nobody is there to allow a host for a background job. The next set-up or check that somebody waits for asks.
  const access = { rules, hosts, notify, read, write, isUnwanted: async () => isBackground === true };
  const confined = isConfined
    ? await processes.sandbox.confineShell(script, workspace, { ...scope, ...access })
    : undefined;
  try {
    signal.throwIfAborted();
    const spec = confined?.spec ?? shellSpec(settings, script, workspace);
    // Ending the session's processes must not look like a failure of a job that nobody is watching.
    const owner = isBackground ? machineKey : session.key;
    const priority = isBackground && !checkout.isTimed ? "lowest" : "low";
    const limited = { session: scope.session, workspace, machineKey, kind: "foreground" } as const;
    const child = await processes.spawn(owner, { ...spec, env: { ...spec.env, ...env } }, { priority, scope: limited });
    const command = new Command(child, clock, { ...LIMITS, timeoutMs });
    const { failed, summary, isCutShort } = await command.runToEnd(signal);
    const output = settings.secrets.hide(stripVTControlCharacters(command.output.since(0)).trimEnd());
    const startFailure = failed && confined && startFailureIn(output);
    if (startFailure) throw startFailure;
    const elapsedMs = clock.monotonic() - began;
    if (isBackground && failed && elapsedMs >= timeoutMs)
      throw new Refusal(`${quote(shownAs, 100)} ran out of time in the background.`);
    // The session's other processes count too, so this says nothing of the files.
    if (isBackground && child.breach()) throw new Refusal(`${quote(shownAs, 100)} was ${summary}.`);
    return { passed: !failed, output, elapsedMs, summary, isCutShort };
  } finally {
    await confined?.tidy();
  }
}

/** Does `copy`, then `setup`. Returns the result of `setup`, if the project has one. */
export async function prepareCheckout(
  host: HostContext,
  checkout: ProjectCheckout,
): Promise<CommandResult | undefined> {
  const { settings, processes } = host;
  const { session, project, worktree, machineKey = session.key } = checkout;
  await copyFiles(project, worktree);
  if (!project.setup) return undefined;
  const fingerprint = await fingerprintOf(settings, worktree, await repositoryOf(settings, worktree), project.setup);
  await processes.sandbox.seeds.fitTo(
    machineKey,
    { project: project.id, repository: worktree.repository },
    fingerprint,
  );
  return runProjectCommand(host, { ...checkout, line: project.setup });
}
