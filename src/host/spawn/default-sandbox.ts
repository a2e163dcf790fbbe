import { followsSandboxDefault, isSandboxed, workspaceOf } from "../../config/session-settings.ts";
import type { Place } from "../../domain/place.ts";
import type { AcpState, Session } from "../../domain/session.ts";
import { refusalUntilAnswered, type Scope, unconfinedOffer } from "../../domain/unconfined.ts";
import { postCard } from "../../transport/cards.ts";
import type { Services } from "../../transport/services.ts";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.ts";
import { runsUnconfined } from "../rules/unconfined.ts";

/** A worktree counts as its repository. */
function scopeOf({ settings }: Services, session: Session): Scope {
  return { workspace: session.worktree?.repository ?? workspaceOf(settings, session) };
}

/**
 * Whether a conversation that begins now is confined. Where only the default confines it and the sandbox cannot start,
 * that takes an owner's Run unconfined: without one, this offers it at `place` and refuses.
 */
export async function beginsConfined(services: Services, session: Session, place: Place): Promise<boolean> {
  const { settings, poster } = services;
  const fresh = { ...session, acp: session.acp && { ...session.acp, isConfined: undefined } };
  if (!followsSandboxDefault(settings, fresh)) return isSandboxed(settings, fresh);
  const scope = scopeOf(services, session);
  if (await runsUnconfined(services, scope)) return false;
  const problem = await sandboxProblem(settings);
  if (!problem) return true;
  const offer = unconfinedOffer(scope, problem);
  await postCard(poster, place, offer);
  throw refusalUntilAnswered(offer);
}

/** The agent's state, saying whether its conversation is confined. It is the same object if that has not changed. */
export async function withSandboxDecided(services: Services, session: Session): Promise<AcpState | undefined> {
  const { acp } = session;
  if (!acp) return undefined;
  const isConfined =
    acp.isConfined === undefined
      ? await beginsConfined(services, session, await services.store.sessions.nearestPlaceOf(session))
      : isSandboxed(services.settings, session);
  return isConfined === acp.isConfined ? acp : { ...acp, isConfined };
}
