import { idFrom } from "../../base/ids.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

/** Coding agents' own conversations, by the agent's id for them. */
export function agentSessionsRepository({ directory }: Tables, catalog: Catalog) {
  return {
    /** The key of the session that took it over last. */
    holderOf: async (id: string): Promise<string | undefined> => (await directory.get(`holders/${idFrom(id)}`))?.[0],
    saveHolder: (id: string, sessionKey: string): Promise<void> => directory.set(`holders/${idFrom(id)}`, [sessionKey]),
    /** The ids of the sessions that have had it, among those that these audiences reach. */
    sessionIdsWith: (id: string, audiences: string[]): Promise<string[]> =>
      catalog.select(
        "catalog_agent_sessions",
        "id",
        `agent_session = ? AND audience IN (${audiences.map(() => "?")})`,
        id,
        ...audiences,
      ),
    /** Those of the spawned sessions that these audiences reach. */
    idsFor: (audiences: string[]): Promise<string[]> =>
      catalog.select(
        "catalog_agent_sessions",
        "agent_session",
        `audience IN (${audiences.map(() => "?")})`,
        ...audiences,
      ),
  };
}
