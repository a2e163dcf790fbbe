import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Project } from "../domain/project.ts";
import type { Worktree } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { postCard } from "../transport/cards.ts";
import { exists } from "../workspace/files/files.ts";
import { repositoryOf } from "../workspace/git/worktree-git.ts";
import { prepareCheckout } from "./project-command.ts";

const SHOWN_LINES = 10;
const LINE_CHARS = 150;
const FAILED = "The set-up failed, so the agent has not started. Mend the cause, then tap Try again.";

/** The prefix of the Try again button. */
export const TRY_AGAIN = "set-up";
export const setUpCardKey = (turnId: string): string => `set-up/${turnId}`;

/** Does `copy` and `setup` once for each worktree. A failure ends the turn, and leaves a card to try again from. */
export async function setUp(host: HostContext, turn: Turn, project: Project, worktree: Worktree): Promise<void> {
  // It goes with the worktree, so one that is brought back is set up again.
  const marker = join((await repositoryOf(host.settings, worktree)).ownDir, "bobbin-set-up");
  if (await exists(marker)) return;
  await removeLastCard(host, turn);
  const step = { type: "tool", id: "set-up", title: `Setting up: ${project.setup ?? "copying files"}` } as const;
  turn.emit({ ...step, status: "running" });
  const failure = await failureOf(host, turn, project, worktree);
  turn.emit({ ...step, status: failure ? "failed" : "done" });
  if (!failure) return writeFile(marker, "");
  if (!turn.place) throw new Refusal(failure);
  await postCard(host.poster, turn.place, {
    key: setUpCardKey(turn.id),
    text: failure,
    buttons: [{ label: "Try again", action: [TRY_AGAIN, sessionIdOf(turn.session.key), turn.id], style: "primary" }],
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

async function failureOf(
  host: HostContext,
  turn: Turn,
  project: Project,
  worktree: Worktree,
): Promise<string | undefined> {
  const { session, signal } = turn;
  try {
    const notify = (text: string): Promise<void> => turn.notify(text);
    const result = await prepareCheckout(host, { session, project, worktree, signal, notify });
    if (!result || result.passed) return undefined;
    const lines = result.output.split(/[\r\n]/).filter((line) => line.trim());
    const shown = lines.slice(-SHOWN_LINES).map((line) => quote(line, LINE_CHARS));
    return [`**Set-up failed** · ${quote(project.setup ?? "", 100)} · ${result.summary}`, ...shown].join("\n");
  } catch (error) {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    return `**Set-up failed**\n${error.message}`;
  }
}
