import { formatDuration } from "../base/durations.ts";
import { quote, shorten } from "../base/text.ts";
import type { ActionName } from "../domain/actions.ts";
import type { Card, CardButton, CardPart } from "../domain/card.ts";
import { cardText, optional, withOptionalBlock, withOptionalDetails } from "../domain/card-text.ts";
import { allowsShip } from "../domain/chain.ts";
import { alreadyFailingOn, type Check, checkOf } from "../domain/change.ts";
import { mergeIdOf } from "../domain/merge.ts";
import type { Session } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import { cardKeyOf, type Task } from "../domain/task.ts";
import { whyNotNow } from "../domain/task-actions.ts";
import { type StatusName, statusOf } from "../domain/task-status.ts";
import { QUEUE_ADVICE } from "../domain/wait.ts";
import { warningsOf } from "../domain/warnings.ts";
import { chainPart } from "./chains/card.ts";
import { notablePart, problemLines, sizeLines } from "./changes/card.ts";
import { baseFixPart } from "./checks/card.ts";
import { readCheckLog } from "./checks/check-log.ts";
import { TRY_AGAIN } from "./checks/set-up.ts";
import { collisionPart } from "./collisions/card.ts";
import type { TaskHost } from "./context.ts";
import { shownTreeOf } from "./contract.ts";
import { handoverPart } from "./handover/offer.ts";
import { mergedCard } from "./merges/card.ts";
import { previewPart } from "./previews/card.ts";
import { codeBlock, logFile, shownLinesOf } from "./projects/failure.ts";
import { findProject } from "./projects/registry.ts";
import { proofPart } from "./proofs/card.ts";
import { pullRequestPart } from "./pull-requests/card.ts";
import { reviewPart } from "./reviews/report.ts";
import { SHIP_METHODS } from "./ship-methods.ts";
import { mayBeShipped } from "./shipping/admission.ts";
import { availableMethods } from "./shipping/method.ts";

const ADVICE: Partial<Record<StatusName, string>> = {
  "waiting-for-queue": QUEUE_ADVICE,
  "set-up-failed": "Mend the cause, then tap Try again.",
  "check-failed": "Tell the agent what to try, or undo.",
  "turn-failed": "Write here to go on.",
  stopped: "Write here to go on.",
  "no-changes": "Write here to go on.",
};

interface Showing {
  task: Task;
  session: Session;
  cost: string;
  /** Who is mentioned beside the status. */
  mention?: string;
}

/** The status first, then the evidence, then one main button for the next step. */
export async function cardOf(host: TaskHost, showing: Showing): Promise<Card> {
  const { task, session, cost, mention } = showing;
  const status = statusOf(task);
  const heading = `**${status.words}**${mention ? ` <@${mention}>` : ""}`;
  const key = cardKeyOf(task);
  if (status.section === "done") return { key, ...(await doneCard(host, task, session, heading)) };

  const check = task.size.files > 0 && task.observed.needsCheck ? checkOf(task) : undefined;
  const parts: CardPart[] = [
    { lines: [heading, ...(task.shipRefusal ? [task.shipRefusal] : [])] },
    await chainPart(host, task, session),
    withOptionalDetails({ lines: sizeLines(task) }),
    { lines: problemLines(task) },
    notablePart(task),
    withOptionalBlock({ lines: task.size.files > 0 ? checkLines(task, check, status.name) : [] }),
    withOptionalDetails(proofPart(task)),
    { lines: status.name === "ready" ? checkAheadLines(task) : [] },
    withOptionalDetails(await previewPart(host, task)),
    await baseFixPart(host, task, session),
    await shipPart(host, task, session),
    await handoverPart(host, task, session),
    optional(await pullRequestPart(host, task, session)),
    optional(await collisionPart(host, task, session)),
    { buttons: ownButtons(task, session) },
    optional(await reviewPart(host, task, session)),
    { buttons: button(task, session, "Discard", "task.discard", "discard") },
  ];
  const footer = [ADVICE[status.name], `${cost} · ${quote(task.worktree.branch, 70)}`];
  const text = cardText([
    ...parts,
    withOptionalDetails({ lines: footer.flatMap((line) => (line ? `-# ${line}` : [])) }),
  ]);
  const buttons = withOneMain(parts.flatMap((part) => part.buttons ?? []));
  const pictures = parts.flatMap((part) => part.pictures ?? []);
  return { key, text, pictures, file: logFile("check", await readCheckLog(check)), buttons };
}

/** The first that asks for a colour gets it, and goes first. */
function withOneMain(buttons: CardButton[]): CardButton[] {
  const main = buttons.find(({ style }) => style === "primary") ?? buttons.find(({ style }) => style);
  const others = buttons.filter((each) => each !== main).map((each) => ({ ...each, style: undefined }));
  return main ? [main, ...others] : others;
}

/** It carries the tree that it was shown with, so that two taps on Undo take one step. */
function button(
  task: Task,
  { key }: Session,
  label: string,
  action: ActionName,
  act: string,
  style?: CardButton["style"],
): CardButton[] {
  return whyNotNow(task, action)
    ? []
    : [{ label, action: ["change", sessionIdOf(key), act, task.tree.slice(0, 12)], style }];
}

function ownButtons(task: Task, session: Session): CardButton[] {
  const { size, steps, applied, observed, preparing } = task;
  const state = checkOf(task)?.state;
  const isChecking = size.files > 0 && state === "running";
  const needsRun = size.files > 0 && observed.needsCheck && !isChecking && state !== "passed";
  const retry = preparing?.failedIn && !whyNotNow(task, "task.retry-setup") ? preparing.failedIn : undefined;
  const retryButton = (turnId: string): CardButton => ({
    label: "Try again",
    action: [TRY_AGAIN, sessionIdOf(session.key), turnId],
    style: "primary",
  });
  return [
    ...(retry ? [retryButton(retry)] : []),
    ...(size.files > 0 ? button(task, session, "Diff", "task.diff", "diff") : []),
    ...(isChecking ? button(task, session, "Stop", "task.stop-check", "stop") : []),
    ...(needsRun
      ? button(task, session, "Run check", "task.check", "check", state === "failed" ? undefined : "primary")
      : []),
    ...(!isChecking && applied > 0 ? button(task, session, "Undo", "task.undo", "undo") : []),
    ...(!isChecking && applied < steps.length ? button(task, session, "Redo", "task.redo", "redo") : []),
  ];
}

async function shipPart(host: TaskHost, task: Task, session: Session): Promise<CardPart> {
  const project = await findProject(host, task.project);
  if (!project || task.size.files === 0 || !mayBeShipped(project, task) || whyNotNow(task, "task.ship")) return {};
  if (!allowsShip(task.follows?.state)) return {};
  const methods = await availableMethods(host, SHIP_METHODS, { project, session, task });
  const details = [sessionIdOf(session.key), shownTreeOf(task)];
  const style = warningsOf(task).length === 0 && !task.conflicts ? "success" : undefined;
  const suffix = alreadyFailingOn(task) ? " anyway" : "";
  return {
    buttons: methods.map(({ name, label }) => ({ label: label + suffix, action: ["ship", name, ...details], style })),
  };
}

async function doneCard(
  { store, clock }: TaskHost,
  task: Task,
  session: Session,
  heading: string,
): Promise<Omit<Card, "key">> {
  const { project, merged, removed, discardedWork } = task;
  if (merged) {
    const merge = project && merged.commit ? await store.merges.find(mergeIdOf(project, merged.commit)) : undefined;
    return mergedCard(merged, merge, removed || merged.pullRequest ? [] : ["-# Write here to go on."]);
  }
  const text = `${heading}${removed?.by ? ` by ${quote(removed.by, 60)}` : ""}`;
  if (!discardedWork || discardedWork.until <= clock.now())
    return { text: `${text}\n-# It held no unmerged work.`, buttons: [] };
  return {
    text: `${text}\n-# Its files are kept until <t:${Math.ceil(discardedWork.until / 1000)}:D>.`,
    buttons: button(task, session, "Restore", "task.restore", "restore"),
  };
}

function checkAheadLines({ checkAhead, tree }: Task): string[] {
  if (checkAhead?.tree !== tree || !checkAhead.failure) return [];
  const { step, branch, summary } = checkAhead.failure;
  return [`⚠️ The ${step} failed in a fresh checkout on ${quote(branch, 60)}: ${summary}. Merge runs it again.`];
}

function checkLines(task: Task, check: Check | undefined, status: StatusName): string[] {
  const time = formatDuration(check?.elapsedMs ?? 0);
  switch (check?.state) {
    case undefined:
      return status === "unchecked" ? [] : ["➖ Not checked"];
    case "running":
      return status === "checking" ? [] : ["⏳ Checking…"];
    case "passed":
      return [`✅ Check passed${check.isSecondTry ? " on the second try" : ""} · ${time}`];
    case "failed":
      return failedCheckLines(task, check, status);
    case "stopped":
      return [check.summary ? `⚠️ The check could not run. ${shorten(check.summary, 600)}` : "⏹️ Check stopped"];
    case "outdated":
      return ["⚠️ The files kept changing during the check. If it writes them, add them to `.gitignore`."];
  }
}

function failedCheckLines(task: Task, check: Check, status: StatusName): string[] {
  const result = `${check.summary} · ${formatDuration(check.elapsedMs ?? 0)}`;
  const lines = codeBlock(check.lines ?? shownLinesOf(check.output ?? ""));
  const branch = quote(check.redBase?.branch ?? "", 60);
  if (alreadyFailingOn(task)) {
    const limit = "-# This change adds no failing line. A check that stops early can hide one.";
    return [`❌ Already failing on ${branch} · ${result}`, ...lines, limit];
  }
  const alsoBase = check.redBase ? [`-# The check fails on ${branch} too, but that may not explain this.`] : [];
  return [`❌ ${status === "check-failed" ? "" : "Check failed · "}${result}`, ...lines, ...alsoBase];
}
