import { formatDuration } from "../../base/durations.ts";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { inBackground } from "../../base/log.ts";
import { count, quote } from "../../base/text.ts";
import { agentIdAt } from "../../config/agents.ts";
import type { Card } from "../../domain/card.ts";
import type { Project, ProjectTrial } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import { channelKey } from "../../domain/session-keys.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { postCard } from "../../transport/cards.ts";
import { Submodules } from "../../workspace/git/submodules.ts";
import { repositoryOf } from "../../workspace/git/worktree-git.ts";
import type { TaskHost } from "../context.ts";
import { saveCheckOutput, untrackedFilesIn } from "./check-output.ts";
import { shownFailure } from "./failure.ts";
import { type CommandResult, type ProjectCheckout, prepareCheckout, runProjectCommand } from "./project-command.ts";
import { findProject } from "./registry.ts";
import { checkoutOf, fetchBase } from "./repository.ts";
import { withThrowAwayCheckout } from "./throw-away-checkout.ts";

/** The prefix of the button that runs a trial again. */
export const RETRY_TRIAL = "project-trial";

type Outcome = Omit<Card, "key">;

/** Tries projects' commands on their base. That can outlast an interaction, so the result is a card in the channel. */
export class Trials {
  readonly #host: TaskHost;
  readonly #running = new Set<string>();
  readonly #shutdown = new AbortController();

  constructor(host: TaskHost) {
    this.#host = host;
  }

  async start(trial: ProjectTrial): Promise<void> {
    const { projectId } = trial;
    if (this.#running.has(projectId))
      throw new Refusal(`${quote(projectId)} is being tried already. Wait for that result, then tap again.`);
    this.#running.add(projectId);
    const saving = this.#host.store.projects.saveTrial(trial);
    const running = saving.then(() => this.#run(trial)).finally(() => this.#running.delete(projectId));
    inBackground(this.#host.log, "trying a project's commands", this.#host.underWay.add(running));
    await saving;
  }

  /** Reruns the trials that a restart interrupted. */
  async resume(): Promise<void> {
    const { store, worker } = this.#host;
    for (const trial of await store.projects.listTrials()) if (trial.worker === worker) await this.start(trial);
  }

  stop(): void {
    this.#shutdown.abort(new ShuttingDown());
  }

  async #run(trial: ProjectTrial): Promise<void> {
    const { store, poster, log } = this.#host;
    const { projectId, place } = trial;
    const show = (outcome: Outcome): Promise<void> =>
      postCard(poster, place, { key: `project-trial/${projectId}`, ...outcome });
    const project = await findProject(this.#host, projectId);
    await show({ text: project ? `⏳ Trying the commands of ${quote(projectId)}…` : "", buttons: [] });
    if (project) {
      const outcome = await this.#tryOnBase(trial, project).catch((error: unknown): Outcome => {
        this.#shutdown.signal.throwIfAborted();
        if (!(error instanceof Refusal)) log.error({ err: error, project: projectId }, "A trial could not run.");
        const cause = error instanceof Refusal ? error.message : "Bobbin's log has the details.";
        return { text: `⚠️ ${quote(projectId)} could not be tried. ${cause}`, buttons: retryButtons(project) };
      });
      await show(outcome);
    }
    await store.projects.removeTrial(projectId);
  }

  async #tryOnBase(trial: ProjectTrial, project: Project): Promise<Outcome> {
    const host = this.#host;
    const { signal } = this.#shutdown;
    const { branch, commit } = await fetchBase(host, project, signal);
    const name = `trial-${idFrom(project.id).slice(0, 12)}`;
    const session = sessionFor(host, trial, project, name);
    const notify = (text: string): Promise<void> =>
      host.poster.post(`trial/${idFrom(trial.startedAt, name, text)}`, trial.place, { kind: "notice", text });
    const checkout = { name, repository: await checkoutOf(host, project), commit, signal };
    return host.background.inForeground(() =>
      withThrowAwayCheckout(host, checkout, (fresh) =>
        tryCommands(host, { session, project, signal, notify, ...fresh }, branch),
      ),
    );
  }
}

/** Stands in for a task of the channel, so that the commands run under the same rules. It is never stored. */
function sessionFor({ settings }: HostContext, trial: ProjectTrial, project: Project, name: string): Session {
  const { worker, place, startedBy, startedAt } = trial;
  const agentId = agentIdAt(settings.config, place);
  const blank = { depth: 1, lineage: [], firstEntry: 0, usage: NO_USAGE, treeUsd: 0 };
  const key = channelKey(agentId, name);
  return { ...blank, key, worker, agentId, origin: place, startedBy, createdAt: startedAt, project: project.id };
}

function retryButtons({ id }: Project): Card["buttons"] {
  return [{ label: "Try again", action: [RETRY_TRIAL, id] }];
}

async function tryCommands(host: HostContext, checkout: ProjectCheckout, branch: string): Promise<Outcome> {
  const { project, worktree } = checkout;
  const setup = await prepareCheckout(host, checkout);
  const fromSetup = new Set(await untrackedFilesIn(host.settings, worktree));
  const line = setup?.passed === false ? undefined : project.check;
  const check = line ? await runProjectCommand(host, { ...checkout, line }) : undefined;
  const results = [
    ...(await emptySubmoduleLine(host, worktree)),
    ...resultLine("Set-up", project.setup, setup),
    ...resultLine("Check", project.check, check),
  ];
  const last = check ?? setup;
  if (last && !last.passed) {
    const heading = [`**${quote(project.id)} fails on ${quote(branch)}**`, ...results].join("\n");
    const { text, file } = shownFailure(check ? "check" : "set-up", heading, last.output);
    const advice = "Mend the cause and tap Try again, or give `/project add` another `setup` or `check`.";
    return { text: `${text}\n${advice}`, file, buttons: retryButtons(project) };
  }
  const heading = `${quote(project.id)} is ready. Mention Bobbin here to start a task from ${quote(branch)}.`;
  return { text: [heading, ...results, ...(await leftoverLines(host, checkout, fromSetup))].join("\n"), buttons: [] };
}

function resultLine(step: string, command: string | undefined, result: CommandResult | undefined): string[] {
  if (!command || !result) return [];
  const { passed, elapsedMs, summary } = result;
  const verdict = passed ? `✅ ${step} passed · ${formatDuration(elapsedMs)}` : `❌ ${step} failed · ${summary}`;
  return [`${verdict} · ${quote(command, 100)}`];
}

/** The commands' own errors would only speak of missing files. */
async function emptySubmoduleLine({ settings }: HostContext, worktree: Worktree): Promise<string[]> {
  const { empty } = await new Submodules(worktree, await repositoryOf(settings, worktree)).inspect(worktree.base);
  if (empty.length === 0) return [];
  const names = quote(empty.join(", "), 200);
  return [`⚠️ Empty, as Bobbin could not fetch the submodule: ${names}. Check its address and the bot's git login.`];
}

/** Of the files that the commands left, the check's are removed from now on. The set-up's are needed, so they stay. */
async function leftoverLines(host: HostContext, checkout: ProjectCheckout, fromSetup: Set<string>): Promise<string[]> {
  const left = await untrackedFilesIn(host.settings, checkout.worktree);
  const fromCheck = left.filter((file) => !fromSetup.has(file));
  const removed = await saveCheckOutput(host, checkout.project, fromCheck);
  const kept = left.filter((file) => !removed.includes(file));
  return [
    removed.length > 0 && `The check makes ${namesOf(removed)}. Bobbin removes that after each check.`,
    kept.length > 0 && `The commands leave ${namesOf(kept)}. That stays out of a change until an agent edits it.`,
  ].filter((line) => line !== false);
}

function namesOf([first = "", ...more]: string[]): string {
  return quote(first, 60) + (more.length > 0 ? ` and ${count(more.length, "other file")}` : "");
}
