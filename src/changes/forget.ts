import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { postCard } from "../transport/cards.ts";
import { ownerOf } from "../worktrees/sharing.ts";
import { cardKeyOf } from "./card.ts";
import { saveChange, withChange, worktreeOf } from "./records.ts";

/**
 * Takes a deleted session out of a change that outlives it: one that others share, or a discarded one until it expires.
 * Its steps can still be undone, as edits between two turns can.
 */
export function forgetSession(host: HostContext, session: Session): Promise<void> {
  const { key } = session;
  return withChange(host, worktreeOf(session), async (change) => {
    if (!change) return;
    const place = change.sessions.find((each) => each.key === key)?.place;
    if (place && !change.discarded)
      await postCard(host.poster, place, { key: cardKeyOf(change), text: "", buttons: [] });
    const steps = change.steps.map((step) => (step.turn?.sessionKey === key ? { ...step, turn: undefined } : step));
    const others = change.sessions.filter((each) => each.key !== key);
    const owner = others.length === 0 ? await ownerOf(host, change.worktree) : undefined;
    await saveChange(host, { ...change, steps, sessions: owner && owner.key !== key ? [{ key: owner.key }] : others });
  });
}
