import { stripVTControlCharacters } from "node:util";
import { MINUTE } from "../../base/clock.ts";
import { agentOf } from "../../config/agents.ts";
import { isSandboxed } from "../../config/session-settings.ts";
import { DEFAULT_TIMEOUT_MINUTES, type Project } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { Command } from "../../workspace/processes/command.ts";
import { shellSpec } from "../../workspace/programs/shell.ts";
import { startFailureIn } from "../../workspace/sandbox/start-failure.ts";
import { confinesWork } from "./confinement.ts";
import { copyFiles } from "./copy.ts";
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
  /** Hears what the sandbox has to tell. */
  notify?(text: string): Promise<void>;
}

export interface CommandResult {
  passed: boolean;
  /** Without colours and with secrets hidden. Of a huge one, its start and its end. */
  output: string;
  elapsedMs: number;
  /** Such as "exit code 1". */
  summary: string;
}

/** Runs `setup` or `check`, never less confined than the session. Throws the signal's reason once that aborts. */
export async function runProjectCommand(
  host: HostContext,
  { session, project, worktree, line, signal, notify, machineKey }: ProjectCheckout & { line: string },
): Promise<CommandResult> {
  const { settings, clock, processes } = host;
  await learnSecrets(settings, project, worktree);
  const began = clock.monotonic();
  const { key: owner, agentId, confinement } = session;
  const workspace = worktree.path;
  const rules = agentOf(settings, agentId).sandbox;
  const hosts = [...new Set([...(confinement?.network ?? []), ...project.network])];
  // Test runners then run once and do not watch, and installers ask nothing.
  const script = `export CI=true; ${line}`;
  const timeoutMs = (project.timeoutMinutes ?? DEFAULT_TIMEOUT_MINUTES) * MINUTE;
  const scope = { owner: machineKey ?? owner, session: { ...session, worktree, cwd: workspace }, workspace, worktree };
  const confined =
    isSandboxed(settings, session) || (await confinesWork(host, project))
      ? await processes.sandbox.confineShell(script, workspace, { ...scope, rules, hosts, notify })
      : undefined;
  try {
    signal.throwIfAborted();
    const child = await processes.spawn(owner, confined?.spec ?? shellSpec(settings, script, workspace));
    const command = new Command(child, clock, { ...LIMITS, timeoutMs });
    const { failed, summary } = await command.runToEnd(signal);
    const output = settings.secrets.hide(stripVTControlCharacters(command.output.since(0)).trimEnd());
    const startFailure = failed && confined && startFailureIn(output);
    if (startFailure) throw startFailure;
    return { passed: !failed, output, elapsedMs: clock.monotonic() - began, summary };
  } finally {
    await confined?.tidy();
  }
}

/** Does `copy`, then `setup`. Returns the result of `setup`, if the project has one. */
export async function prepareCheckout(
  host: HostContext,
  checkout: ProjectCheckout,
): Promise<CommandResult | undefined> {
  const { project, worktree } = checkout;
  await copyFiles(project, worktree);
  return project.setup ? runProjectCommand(host, { ...checkout, line: project.setup }) : undefined;
}
