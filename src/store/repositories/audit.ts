import { type AuditEntry, oldestFirst } from "../../domain/audit.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

/** The audit trail. Its entries outlive their sessions. */
export interface AuditRepository {
  find(id: string): Promise<AuditEntry | undefined>;
  save(entry: AuditEntry): Promise<void>;
  remove(id: string): Promise<void>;
  /** All that any of these audiences can reach. */
  listFor(audiences: string[], since: number): Promise<AuditEntry[]>;
  saveAll(entries: AuditEntry[]): Promise<void>;
  /** The newest that any of these audiences can reach, newest first. */
  latestFor(audiences: string[], since: number, limit: number): Promise<AuditEntry[]>;
}

export function auditRepository({ audit }: Tables, catalog: Catalog): AuditRepository {
  return {
    find: (id) => audit.get(id),
    save: (entry) => audit.set(entry.id, entry),
    remove: (id) => audit.delete(id),
    async listFor(audiences, since) {
      const clauses = `audience IN (${audiences.map(() => "?")}) AND created_at >= ?`;
      const ids = await catalog.select("catalog_audit", "id", clauses, ...audiences, since);
      return (await audit.getMany([...new Set(ids)])).flatMap((entry) => entry ?? []);
    },
    saveAll: (entries) => audit.setMany(entries.map((entry) => [entry.id, entry])),
    async latestFor(audiences, since, limit) {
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
