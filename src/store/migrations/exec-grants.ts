import type { Session } from "../../domain/session.ts";
import type { Tables } from "../tables.ts";

/** Format 1 stored "Allow for this session" as `execAllowed`. */
export async function grantExec({ sessions }: Tables): Promise<void> {
  const stored: [string, Session & { execAllowed?: boolean }][] = await sessions.all();
  for (const [id, { execAllowed, ...session }] of stored) {
    if (execAllowed)
      await sessions.set(id, { ...session, grantedTools: [...new Set([...(session.grantedTools ?? []), "exec"])] });
  }
}
