import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Card } from "../domain/card.ts";
import { failureReport } from "../domain/failure-lines.ts";
import type { Project } from "../domain/project.ts";
import type { Worktree } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { postCard } from "../transport/cards.ts";
import { shownFailure } from "./failure.ts";
import { setUpIfStale } from "./installation.ts";

const FAILED = "The set-up failed, so the agent has not started. Mend the cause, then tap Try again.";

/** The prefix of the Try again button. */
export const TRY_AGAIN = "set-up";
export const setUpCardKey = (turnId: string): string => `set-up/${turnId}`;

interface Failure {
  shown: Pick<Card, "text" | "file">;
  /** As the agent reads it. */
  report: string;
}

/**
 * Brings the worktree's set-up up to date before a turn. A failure of the first ends the turn, and leaves a card to try
 * again from. After a later failure the turn goes on, since the cause may be a conflict that the agent is to resolve.
 */
export async function setUp(host: HostContext, turn: Turn, project: Project, worktree: Worktree): Promise<void> {
  const { session, signal, place } = turn;
  const step = { type: "tool", id: "set-up", title: `Setting up: ${project.setup ?? "copying files"}` } as const;
  let run: "first" | "later" | undefined;
  const onStart = async (isFirst: boolean): Promise<void> => {
    run = isFirst ? "first" : "later";
    await removeLastCard(host, turn);
    turn.emit({ ...step, status: "running" });
  };

  let failure: Failure | undefined;
  try {
    const notify = (text: string): Promise<void> => turn.notify(text);
    const checkout = { session, project, worktree, signal, notify };
    const result = await setUpIfStale(host, checkout, { retriesFailure: false, onStart });
    if (result && !result.passed) {
      const heading = `**Set-up failed** · ${quote(project.setup ?? "", 100)} · ${result.summary}`;
      const report = `${result.summary}\n${failureReport(result.output)}`;
      failure = { shown: shownFailure("set-up", heading, result.output), report };
    }
  } catch (error) {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    failure = { shown: { text: `**Set-up failed**\n${error.message}` }, report: error.message };
  }
  if (run) turn.emit({ ...step, status: failure ? "failed" : "done" });
  if (!failure) return;

  const card = { key: setUpCardKey(turn.id), ...failure.shown };
  if (run !== "first") {
    if (place) await postCard(host.poster, place, { ...card, buttons: [] });
    const note = `[Before your last turn, the set-up ${quote(project.setup ?? "")} failed]\n${failure.report}`;
    return turn.update(({ notes = [] }) => ({ notes: [...notes, note] }));
  }
  if (!place) throw new Refusal(card.text);
  await postCard(host.poster, place, {
    ...card,
    buttons: [{ label: "Try again", action: [TRY_AGAIN, sessionIdOf(session.key), turn.id], style: "primary" }],
  });
  throw new Refusal(FAILED);
}

/** Any message tries again, and the button would then ask for the task a second time. */
async function removeLastCard({ poster }: HostContext, { transcript, place, id }: Turn): Promise<void> {
  if (!place || transcript.last("end")?.reason !== FAILED) return;
  const [prompt] = transcript.from(transcript.lastIndexOf((entry) => entry.kind === "prompt" && entry.turnId !== id));
  if (prompt?.kind === "prompt")
    await postCard(poster, place, { key: setUpCardKey(prompt.turnId), text: "", buttons: [] });
}
