import type { Session } from "./session.ts";

/** Each session once: the newest tree first, and under each parent its children in the order of their spawns. */
export function inTreeOrder(sessions: Session[]): Session[] {
  const byKey = new Map(sessions.map((session) => [session.key, session]));
  const below = new Map<string | undefined, Session[]>();
  for (const session of [...byKey.values()].sort((a, b) => a.createdAt - b.createdAt)) {
    const parent = session.lineage.find((key) => byKey.has(key));
    const siblings = below.get(parent) ?? [];
    siblings.push(session);
    below.set(parent, siblings);
  }
  const treeOf = (session: Session): Session[] => [session, ...(below.get(session.key) ?? []).flatMap(treeOf)];
  return (below.get(undefined) ?? []).toReversed().flatMap(treeOf);
}

/** Whether a person spawned it themselves, and so it counts towards their `maxChildrenPerAgent`. */
export function isSpawnOf(personId: string, { lineage, depth, startedBy }: Session): boolean {
  return depth > 0 && lineage.length === 0 && startedBy === personId;
}
