import type { Tables } from "../tables.ts";

/** Coding agents were unconfined by default, and their conversations go on as they began. */
export async function keepAgentsUnconfined({ sessions }: Tables): Promise<void> {
  for (const [id, session] of await sessions.all()) {
    const { acp, confinement } = session;
    if (acp?.hasHistory && !confinement) await sessions.set(id, { ...session, acp: { ...acp, isConfined: false } });
  }
}
