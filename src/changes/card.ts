import { formatDuration } from "../base/durations.ts";
import { count, quote, shorten, tail } from "../base/text.ts";
import type { Card, CardButton } from "../domain/card.ts";
import { type Change, type Check, checkOf } from "../domain/change.ts";
import type { Session, Worktree } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import { addUsage, formatCost, NO_USAGE } from "../domain/usage.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { codeBlock, logFile, shownLinesOf } from "../projects/failure.ts";
import { postCard } from "../transport/cards.ts";
import { readCheckLog } from "./check-log.ts";
import { projectOf } from "./project.ts";
import { settleDue, withChange } from "./records.ts";
import { type Additions, sharedBy } from "./shared.ts";

/** With its counts, a path of this length fits one line of a phone. */
const PATH_CHARS = 30;
const PATHS_NAMED = 3;

type CardAction = "diff" | "undo" | "redo" | "check" | "stop" | "discard";

export const cardKeyOf = ({ id }: Change): string => `change/${id}`;

/** Puts the card at the foot of the session's thread, and rewrites it in the threads that share the worktree. */
export async function showCard(host: HostContext, { key, worktree }: Session): Promise<void> {
  if (worktree) await postCards(host, worktree, key);
}

/** Rewrites the card wherever it stands, which makes no thread unread. The caller must not hold the change's lock. */
export function renewCard(host: HostContext, worktree: Worktree): Promise<void> {
  return postCards(host, worktree);
}

function postCards(host: HostContext, worktree: Worktree, atFootFor?: string): Promise<void> {
  return withChange(host, worktree, async (change) => {
    if (!change) return;
    const sessions = await host.records.findAll(change.sessions.map(({ key }) => key));
    const cost = formatCost(sessions.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE));
    for (const each of sessions) {
      const place =
        (await host.records.threadOf(each.key)) ?? change.sessions.find(({ key }) => key === each.key)?.place;
      if (!place) continue;
      await postCard(host.poster, place, {
        ...(await cardOf(host, change, each, cost)),
        inPlace: each.key !== atFootFor,
      });
    }
    await settleDue(host, change);
  });
}

async function cardOf(host: HostContext, change: Change, session: Session, cost: string): Promise<Card> {
  const { size, steps, applied, discarded, worktree } = change;
  const key = cardKeyOf(change);
  if (discarded && discarded.state !== "resumed") {
    const until = `<t:${Math.ceil(discarded.keptUntil / 1000)}:D>`;
    const { headline = `🗑️ **Discarded** by ${quote(discarded.by, 60)}` } = discarded;
    const text = `${headline}\n-# Its files are kept until ${until}, as ${quote(discarded.ref)} in the repository.`;
    return { key, text, buttons: [] };
  }
  const additions: Additions[] = await Promise.all(
    sharedBy(host).extensions.map((each) => each.additionsTo?.(change, session) ?? {}),
  );
  const hasCheck = Boolean((await projectOf(host, session))?.check);
  const check = hasCheck ? checkOf(change) : undefined;
  const hasFiles = size.files > 0;
  const isRunning = hasFiles && check?.state === "running";
  // Undo and Redo carry the tree that they were shown with, so that two taps take one step.
  const button = (label: string, action: CardAction, isShown: boolean, style?: CardButton["style"]): CardButton[] =>
    isShown ? [{ label, action: ["change", sessionIdOf(session.key), action, change.tree.slice(0, 12)], style }] : [];
  const lines = [
    ...sizeLines(size),
    ...submoduleLines(change),
    ...(hasFiles ? checkLines(check) : []),
    ...additions.flatMap(({ lines = [] }) => lines),
    `-# ${cost} · ${quote(worktree.branch, 70)}`,
  ];
  const buttons = [
    ...button("Diff", "diff", hasFiles),
    ...button("Stop", "stop", isRunning),
    ...button("Undo", "undo", !isRunning && applied > 0),
    ...button("Redo", "redo", !isRunning && applied < steps.length),
    ...button("Run check", "check", hasFiles && hasCheck && !isRunning && check?.state !== "passed"),
    ...additions.flatMap(({ buttons = [] }) => buttons),
    ...button("Discard", "discard", !isRunning, hasFiles ? "danger" : undefined),
  ];
  const file = hasFiles ? logFile("check", await readCheckLog(check)) : undefined;
  return { key, text: lines.join("\n"), file, buttons };
}

/** Of a long one, its end. */
export const quotePath = (path: string): string =>
  quote(path.length > PATH_CHARS ? `…${tail(path, PATH_CHARS - 1)}` : path);

function sizeLines({ files, added, removed, largest }: Change["size"]): string[] {
  if (files === 0) return ["**No changes**"];
  return [
    `**${count(files, "file")} changed** · +${added} −${removed}`,
    ...largest.map((file) => `-# ${quotePath(file.path)} +${file.added} −${file.removed}`),
    ...(files > largest.length ? [`-# and ${files - largest.length} more`] : []),
  ];
}

function submoduleLines({ submodules }: Change): string[] {
  const line = (start: string, paths: string[] = []): string[] => {
    const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
    return paths.length > 0 ? [`⚠️ ${start}: ${paths.slice(0, PATHS_NAMED).map(quotePath).join(", ")}${more}`] : [];
  };
  return [
    ...line("Left out, as it is inside a submodule", submodules?.edited),
    ...line("Empty, as Bobbin could not fetch the submodule", submodules?.empty),
  ];
}

function checkLines(check: Check | undefined): string[] {
  const time = formatDuration(check?.elapsedMs ?? 0);
  switch (check?.state) {
    case undefined:
      return ["➖ Not checked"];
    case "running":
      return ["⏳ Checking…"];
    case "passed":
      return [`✅ Check passed · ${time}`];
    case "failed":
      return [
        `❌ **Check failed** · ${time}`,
        `-# ${check.summary}`,
        ...codeBlock(check.lines ?? shownLinesOf(check.output ?? "")),
      ];
    case "stopped":
      return [check.summary ? `⚠️ The check could not run. ${shorten(check.summary, 600)}` : "⏹️ Check stopped"];
    case "outdated":
      return ["⚠️ Not checked: the files kept changing meanwhile. If the check writes them, add them to `.gitignore`."];
  }
}
