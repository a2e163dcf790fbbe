import { parkedMsOf } from "../../domain/entry.ts";
import type { Place } from "../../domain/place.ts";
import type { TurnEnd } from "../../domain/post.ts";
import type { Ending } from "../../domain/run.ts";
import { nameOf, placeToSpeak } from "../../domain/session.ts";
import { isSilent } from "../../domain/silence.ts";
import type { OpenRuns } from "../queue/open-runs.ts";
import type { ActiveTurn } from "./active-turn.ts";

/** Where a turn's progress shows. `guest` is its session's name, where that is its parent's thread. */
export interface Display {
  place: Place;
  guest?: string;
}

export function displayOf({ place, session, runId }: ActiveTurn, runs: OpenRuns): Display | undefined {
  if (place) return { place };
  const parentPlace = session.streamToParent && runs.get(runId)?.requester.place;
  return parentPlace ? { place: placeToSpeak(session, parentPlace), guest: nameOf(session) } : undefined;
}

/** A turn's last post: its answer, with the closing line. */
export function endPostOf(
  turn: ActiveTurn,
  { place, guest }: Display,
  { ending, elapsedMs }: { ending: Ending; elapsedMs: number },
  runs: OpenRuns,
): TurnEnd {
  const { slot, text } = turn.replies.draft;
  const [first] = turn.mails;
  const silent = isSilent(text);
  return {
    kind: "turn-end",
    turnId: turn.id,
    sessionKey: turn.session.key,
    guest,
    slot,
    text: silent || guest ? "" : text,
    ending,
    elapsedMs,
    parkedMs: parkedMsOf(turn.entries),
    usage: turn.usage,
    toolCount: turn.view.toolCount,
    waitingFor: runs.countUnreported(turn.session.key, place),
    messageCount: turn.mails.filter(({ kind, author }) => kind === "task" || author).length,
    startedBy: first?.kind === "message" && first.author && !turn.hasCard ? first.payer : undefined,
    inRun: turn.runId !== undefined,
    closes: !ending.asks && (turn.runId === undefined || turn.hasCard) && !(silent && ending.status === "success"),
  };
}

/** Closes the draft and the progress of a turn that is parked, and says nothing of how it went. */
export function pausePostOf(turn: ActiveTurn, display: Display, elapsedMs: number, runs: OpenRuns): TurnEnd {
  const post = endPostOf(turn, display, { ending: { status: "success" }, elapsedMs }, runs);
  return { ...post, closes: false, messageCount: undefined };
}
