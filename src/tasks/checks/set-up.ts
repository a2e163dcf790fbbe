import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { isSandboxed } from "../../config/session-settings.ts";
import type { Card } from "../../domain/card.ts";
import { failureReport } from "../../domain/failure-lines.ts";
import type { Project } from "../../domain/project.ts";
import type { Task } from "../../domain/task.ts";
import { UNCONFINED_MEANS } from "../../domain/unconfined.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { postCard } from "../../transport/cards.ts";
import type { TaskHost } from "../context.ts";
import { confinesWork } from "../projects/confinement.ts";
import { shownFailure } from "../projects/failure.ts";
import { forgetSetUp, setUpIfStale } from "../projects/installation.ts";
import { findProject } from "../projects/registry.ts";
import { idOfTaskIn, worktreeOf } from "../records.ts";

/** The prefix of the Try again button. */
export const TRY_AGAIN = "set-up";

interface Failure {
  shown: Pick<Card, "text" | "file">;
  /** As the agent reads it. */
  report: string;
}

/**
 * Brings the worktree's set-up up to date before a turn. A failure of the first ends the turn. After a later failure
 * the turn goes on, since the cause may be a conflict that the agent is to resolve.
 */
export async function setUp(host: TaskHost, turn: Turn): Promise<void> {
  const { session, place } = turn;
  const task = await host.tasks.get(idOfTaskIn(session));
  const { id, preparing, from, worktree } = task;
  const project = await findProject(host, session.project);
  if (project && session.lastTurnAt === undefined) await tellIfUnconfined(host, turn, project);
  // Its spare was set up on a base that it has left, and `setup` may build from any file.
  if (project && preparing?.hasWaited && from !== worktree.base) await forgetSetUp(host, worktree);
  const failure = project && (await host.background.inForeground(() => failureOf(host, turn, project, task)));
  if (failure && place) await postCard(host.poster, place, { key: `set-up/${turn.id}`, ...failure.shown, buttons: [] });
  if (preparing) await host.tasks.report(id, { type: "set-up", failedIn: failure && turn.id });
  if (!failure) return;
  if (preparing) throw new Refusal(place ? "The agent has not started." : failure.shown.text);
  const note = `[Before your last turn, the set-up ${quote(project.setup ?? "")} failed]\n${failure.report}`;
  await turn.update(({ notes = [] }) => ({ notes: [...notes, note] }));
}

async function tellIfUnconfined(host: TaskHost, { id, session, place }: Turn, project: Project): Promise<void> {
  if (!place || !project.sandbox || isSandboxed(host.settings, session) || (await confinesWork(host, project))) return;
  await host.poster.post(`${id}/unconfined`, place, {
    kind: "notice",
    text: `🔓 This task runs unconfined: ${UNCONFINED_MEANS}.`,
  });
}

async function failureOf(
  host: TaskHost,
  turn: Turn,
  project: Project,
  { from, preparing }: Task,
): Promise<Failure | undefined> {
  const { session, signal } = turn;
  const step = { type: "tool", id: "set-up", title: `Setting up: ${project.setup ?? "copying files"}` } as const;
  let hasRun = false;
  const onStart = (): void => {
    hasRun = true;
    turn.emit({ ...step, status: "running" });
  };
  let failure: Failure | undefined;
  try {
    const checkout = { session, project, worktree: worktreeOf(session), signal, notify: turn.notify.bind(turn) };
    const isUntouched = preparing !== undefined;
    const result = await setUpIfStale(host, checkout, { from, retriesFailure: false, isUntouched, onStart });
    if (result && !result.passed) {
      const heading = `❌ The set-up failed: ${quote(project.setup ?? "", 100)} · ${result.summary}`;
      failure = {
        shown: shownFailure("set-up", heading, result.output),
        report: `${result.summary}\n${failureReport(result.output)}`,
      };
    }
  } catch (error) {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    failure = { shown: { text: `❌ ${error.message}` }, report: error.message };
  }
  if (hasRun) turn.emit({ ...step, status: failure ? "failed" : "done" });
  return failure;
}
