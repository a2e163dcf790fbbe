import { Refusal } from "../base/errors.ts";
import type { Binding } from "../domain/binding.ts";
import type { Session } from "../domain/session.ts";
import { NO_USAGE } from "../domain/usage.ts";
import type { Transcript } from "./transcript.ts";

const SESSION_DAMAGED =
  "Part of what is stored for this session is damaged, so it cannot answer. Start it afresh with `/session reset`, then send your message again.";

type Placeholder = Session & { damaged?: true };

/** Whether this stands in for a record that cannot be read. Such a stand-in is never stored. */
export const isDamagedSession = (session: Placeholder): boolean => session.damaged === true;

/** With a part of its conversation missing, a session would answer as if that had never been said. */
export function refuseDamaged(session: Session, transcript: Transcript): void {
  if (isDamagedSession(session) || transcript.isDamagedFrom(session.firstEntry)) throw new Refusal(SESSION_DAMAGED);
}

export const restored = ({ damaged: _, ...session }: Placeholder): Session => session;

/** Rebuilds a damaged session from its key and its thread, just enough to report the damage and reset it. */
export function placeholderFor(key: string, worker: string, binding: Binding | undefined): Placeholder {
  const [, owner = "", kind] = key.split(":");
  return {
    key,
    worker,
    damaged: true,
    agentId: kind === "acp" ? "main" : owner,
    acp: kind === "acp" ? { harness: owner } : undefined,
    depth: key.match(/:(subagent|acp):/g)?.length ?? 0,
    confinement: binding?.confinement,
    lineage: [],
    origin: binding?.place ?? { channelId: "" },
    startedBy: binding?.owner ?? binding?.boundBy ?? "",
    createdAt: binding?.boundAt ?? 0,
    firstEntry: 0,
    usage: NO_USAGE,
    treeUsd: 0,
  };
}
