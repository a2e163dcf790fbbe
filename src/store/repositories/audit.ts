import { type AuditEntry, oldestFirst } from "../../domain/audit.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

/** The audit trail. Its entries outlive their sessions. */
export function auditRepository({ audit }: Tables, catalog: Catalog) {
  return {
    find: (id: string): Promise<AuditEntry | undefined> => audit.get(id),
    save: (entry: AuditEntry): Promise<void> => audit.set(entry.id, entry),
    remove: (id: string): Promise<void> => audit.delete(id),
    /** All that any of these audiences can reach. */
    async listFor(audiences: string[], since: number): Promise<AuditEntry[]> {
      const clauses = `audience IN (${audiences.map(() => "?")}) AND created_at >= ?`;
      const ids = await catalog.select("catalog_audit", "id", clauses, ...audiences, since);
      return (await audit.getMany([...new Set(ids)])).flatMap((entry) => entry ?? []);
    },
    saveAll: (entries: AuditEntry[]): Promise<void> => audit.setMany(entries.map((entry) => [entry.id, entry])),
    /** The newest that any of these audiences can reach, newest first. */
    async latestFor(audiences: string[], since: number, limit: number): Promise<AuditEntry[]> {
      const clauses = `audience = ? AND created_at >= ? ORDER BY created_at DESC LIMIT ${limit}`;
      const ids = audiences.map((audience) => catalog.select("catalog_audit", "id", clauses, audience, since));
      const found = await audit.getMany([...new Set((await Promise.all(ids)).flat())]);
      return found
        .flatMap((entry) => entry ?? [])
        .sort((a, b) => oldestFirst(b, a))
        .slice(0, limit);
    },
  };
}
