import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/errors.ts";
import type { AcpState, Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { readRows, type StoreReader } from "../reader.ts";
import type { RecordTypes, TableName } from "../schema.ts";
import { DAMAGED, type Table } from "../table.ts";
import type { Tables } from "../tables.ts";

/** Each row of these is a right. */
const RIGHTS = ["accessGrants", "rules", "unconfined"] as const;

/** What a restore could not compare with the database that it replaces, and so brings back as it was. */
export type Uncompared = { [Name in (typeof RIGHTS)[number] | "sessions" | "projects"]: RecordTypes[Name][] };

export interface Comparison {
  /** The replaced database is the backup's own, later on. */
  wasCompared: boolean;
  uncompared: Uncompared;
  /** The rights that the backup has, and that were taken away since. */
  withheld: Pick<Uncompared, (typeof RIGHTS)[number]>;
  /** The keys of the sessions that were deleted since. The next start deletes them again. */
  deleted: string[];
}

/** Takes from a restored store each right and session that the live one no longer has. */
export async function compareWithLive(tables: Tables, reader: StoreReader | undefined): Promise<Comparison> {
  const live = reader && (await isSameStore(tables, reader)) ? reader : undefined;
  const deleted = await deleteAgain(tables, reader);

  async function compare<Name extends (typeof RIGHTS)[number]>(
    name: Name,
  ): Promise<[RecordTypes[Name][], RecordTypes[Name][]]> {
    const table: Table<RecordTypes[Name]> = tables[name];
    const [saved, { rows, isWhole }] = [await table.all(), await rowsOf(live, name)];
    const missing = saved.filter(([key]) => !rows.has(key));
    if (isWhole) await table.delete(...missing.map(([key]) => key));
    const rights = missing.map(([, right]) => right);
    return isWhole ? [rights, []] : [[], rights];
  }
  const [grants, rules, unconfined] = [
    await compare("accessGrants"),
    await compare("rules"),
    await compare("unconfined"),
  ];

  await keepApprovers(tables, live);

  const sessions = await follow(tables, live, "sessions", withRightsOf);
  const projects = await follow(tables, live, "projects", (saved, now) => ({
    ...saved,
    sandbox: saved.sandbox || now.sandbox,
    network: saved.network.filter((host) => now.network.includes(host)),
  }));
  await follow(tables, live, "schedules", (saved, { creator }) => ({ ...saved, creator }));
  await follow(tables, live, "settledRaces", (saved, { by }) => ({ ...saved, by }));
  // A session that has moved, perhaps into a private thread, does not come back to its old one.
  await follow(tables, live, "bindings", (_, now) => now);
  return {
    wasCompared: live !== undefined,
    deleted,
    withheld: { accessGrants: grants[0], rules: rules[0], unconfined: unconfined[0] },
    uncompared: {
      ...{ accessGrants: grants[1], rules: rules[1], unconfined: unconfined[1], projects },
      sessions: sessions.filter(({ key }) => !deleted.includes(key)).sort((a, b) => b.createdAt - a.createdAt),
    },
  };
}

/** Who owns it, what it may do unasked, and who can reach it. */
function withRightsOf(saved: Session, now: Session): Session {
  const kept = ["startedBy", "transfers", "confinement", "privateTo", "moved"];
  return {
    ...saved,
    ...Object.fromEntries(Object.entries(now).filter(([field]) => kept.includes(field))),
    grantedTools: saved.grantedTools?.filter((tool) => now.grantedTools?.includes(tool)),
    acp: saved.acp && withAgentRightsOf(saved.acp, now.acp),
  };
}

/** A mode may ask less. An unconfined conversation that was ended stays ended, as after a reset. */
function withAgentRightsOf(saved: AcpState, now: AcpState | undefined): AcpState {
  const { harness, model, isConfined } = saved;
  const mode = now?.harness === harness ? now.mode : undefined;
  return isConfined === false && now?.isConfined !== false ? { harness, model, mode } : { ...saved, mode };
}

/** With no approver named everybody approves, so naming one took a right from all others. */
async function keepApprovers({ accessGrants }: Tables, live: StoreReader | undefined): Promise<void> {
  if ((await accessGrants.values()).some(({ as }) => as === "approver")) return;
  const { rows } = await rowsOf(live, "accessGrants");
  await accessGrants.setMany([...rows].filter(([, { as }]) => as === "approver"));
}

/** A database that was started afresh has taken nothing away. It shares no act and no spawned session with the backup. */
async function isSameStore({ audit, sessions }: Tables, live: StoreReader): Promise<boolean> {
  for await (const [key] of readable(live, "audit")) if (await audit.get(key)) return true;
  for await (const [key, { createdAt }] of readable(live, "sessions")) {
    if ((await sessions.get(key))?.createdAt === createdAt) return true;
  }
  return false;
}

async function deleteAgain(
  { deleted, deletions, sessions, bindings }: Tables,
  live: StoreReader | undefined,
): Promise<string[]> {
  const marks = [...(await rowsOf(live, "deleted")).rows];
  await deleted.setMany(marks);
  const keys: string[] = [];
  for (const [id, { key, createdAt }] of marks) {
    const session = await sessions.get(id);
    if (!session || session.createdAt > createdAt) continue;
    await bindings.delete(id);
    await deletions.set(sessionIdOf(key), { key, worker: session.worker });
    keys.push(key);
  }
  return keys;
}

/** Merges each record with its live version. Returns those that have none. */
async function follow<Name extends TableName>(
  tables: Tables,
  live: StoreReader | undefined,
  name: Name,
  merge: (saved: RecordTypes[Name], now: RecordTypes[Name]) => RecordTypes[Name],
): Promise<RecordTypes[Name][]> {
  const table: Table<RecordTypes[Name]> = tables[name];
  const { rows } = await rowsOf(live, name);
  const alone: RecordTypes[Name][] = [];
  for (const [key, saved] of await table.all()) {
    const now = rows.get(key);
    if (now === undefined) alone.push(saved);
    else {
      const merged: RecordTypes[Name] = JSON.parse(JSON.stringify(merge(saved, now)));
      if (!isDeepStrictEqual(merged, saved)) await table.set(key, merged);
    }
  }
  return alone;
}

async function rowsOf<Name extends TableName>(
  live: StoreReader | undefined,
  name: Name,
): Promise<{ rows: Map<string, RecordTypes[Name]>; isWhole: boolean }> {
  const rows = new Map<string, RecordTypes[Name]>();
  if (!live) return { rows, isWhole: false };
  const reading = readable(live, name);
  for (let next = await reading.next(); ; next = await reading.next()) {
    if (next.done) return { rows, isWhole: next.value };
    rows.set(...next.value);
  }
}

/** Damage is the usual reason for a restore, so this reads as far as it can. Returns whether that was to the end. */
async function* readable<Name extends TableName>(
  live: StoreReader,
  name: Name,
): AsyncGenerator<[string, RecordTypes[Name]], boolean> {
  try {
    for await (const [key, value] of readRows(live, name)) if (value !== DAMAGED) yield [key, value];
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
