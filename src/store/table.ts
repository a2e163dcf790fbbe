import { Keyv, type KeyvStorageAdapter } from "keyv";
import type { z } from "zod";
import { Damaged, isDamage, unlessDamaged } from "./failures.ts";

/** Stands for a row that is there, but cannot be read. */
export const DAMAGED = Symbol("damaged");

/**
 * One namespace of the store. A write is atomic, and durable once it resolves; there are no transactions.
 * A damaged row is reported and left as it is. To all but `inspect`, it is absent.
 */
export interface Table<Value> {
  get(key: string): Promise<Value | undefined>;
  getMany(keys: string[]): Promise<(Value | undefined)[]>;
  inspect(keys: string[]): Promise<(Value | undefined | typeof DAMAGED)[]>;
  set(key: string, value: Value, keepMs?: number): Promise<void>;
  /** Not atomic as a whole, but in order. */
  setMany(pairs: [string, Value][], keepMs?: number): Promise<void>;
  delete(...keys: string[]): Promise<void>;
  /** For the tables that hold only open work, bindings and other bounded things. */
  all(): Promise<[string, Value][]>;
  values(): Promise<Value[]>;
}

/** Runs one operation of the store until it succeeds, or meets damage. */
export type Attempt = <T>(kind: "read" | "write", operation: () => Promise<T>) => Promise<T>;

export interface DamagedRow {
  table: string;
  key: string;
  stored: string;
}

export interface Supervisor {
  attempt: Attempt;
  reportDamage(finding: string, row?: DamagedRow): void;
}

/** For a command that a person waits for: a failure ends it. */
export const UNSUPERVISED: Supervisor = {
  attempt: (_, operation) => operation(),
  reportDamage: (finding) => console.warn(finding),
};

export interface TableSource {
  name: string;
  adapter: KeyvStorageAdapter;
  shape: z.ZodType;
  /** Moves the rows off damaged pages, and gives the name under which the old table is kept. */
  rebuild?(): Promise<string>;
}

/** Undefined for what is no JSON. */
export function envelopeOf(stored: unknown): { value?: unknown; expires?: unknown } | undefined {
  try {
    return JSON.parse(String(stored)) ?? undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function keyvTable<Value>(source: TableSource, supervisor: Supervisor): Table<Value> {
  const { name, adapter, shape } = source;
  // With no `error` listener Keyv throws, also for its adapter. With one, a failed read or write would pass for a miss.
  const keyv = new Keyv<Value>({ store: adapter, serialization: { stringify: JSON.stringify, parse: JSON.parse } });
  const attempt = rebuilding(source, supervisor);
  const write = (operation: () => Promise<boolean>): Promise<void> =>
    attempt("write", async () => {
      if (!(await operation())) throw new Error("The database did not take a write.");
    });

  function decode(key: string, stored: unknown): Value | typeof DAMAGED {
    const value = envelopeOf(stored)?.value;
    if (shape.safeParse(value).success) return value as Value;
    const row = { table: name, key, stored: String(stored) };
    supervisor.reportDamage(`The row ${key} of the table ${name} is damaged. Bobbin goes on without it.`, row);
    return DAMAGED;
  }

  // Reads go past Keyv, which takes some damaged rows for absent, and fails a whole read for others.
  async function inspect(keys: string[]): Promise<(Value | undefined | typeof DAMAGED)[]> {
    const [first, second] = keys;
    if (first === undefined) return [];
    const read = async (): Promise<unknown[]> =>
      second === undefined ? [await adapter.get(first)] : adapter.getMany(keys);
    const rows = await unlessDamaged(attempt("read", read));
    if (rows) return keys.map((key, index) => (rows[index] === undefined ? undefined : decode(key, rows[index])));
    if (second === undefined) return [DAMAGED];
    return (await Promise.all(keys.map((key) => inspect([key])))).flat();
  }

  const getMany = async (keys: string[]): Promise<(Value | undefined)[]> =>
    (await inspect(keys)).map((value) => (value === DAMAGED ? undefined : value));

  const all = (): Promise<[string, Value][]> =>
    attempt("read", async () => {
      const pairs: [string, Value][] = [];
      for await (const [key, stored] of (adapter.iterator?.() ?? []) as AsyncIterable<[string, unknown]>) {
        const value = decode(key, stored);
        if (value !== DAMAGED) pairs.push([key, value]);
      }
      return pairs;
    });

  return {
    get: async (key) => (await getMany([key]))[0],
    getMany,
    inspect,
    set: (key, value, keepMs) => write(() => keyv.set(key, value, keepMs)),
    async setMany(pairs, ttl) {
      if (pairs.length === 0) return;
      await write(async () => (await keyv.setMany(pairs.map(([key, value]) => ({ key, value, ttl })))).every(Boolean));
    },
    async delete(...keys) {
      if (keys.length > 0) await attempt("write", () => keyv.deleteMany(keys));
    },
    all,
    values: async () => (await all()).map(([, value]) => value),
  };
}

/** At a damaged page, the table is rebuilt while its other operations wait. Where that cannot help, it throws `Damaged`. */
function rebuilding({ name, rebuild }: TableSource, { attempt, reportDamage }: Supervisor): Attempt {
  let underWay: Promise<void> | undefined;
  let isBeyondRepair = false;

  async function rebuildOnce(run: () => Promise<string>): Promise<void> {
    const kept = await unlessDamaged(run());
    if (kept) reportDamage(`The table ${name} had a damaged page, and was rebuilt. The old one is kept as ${kept}.`);
    else isBeyondRepair = true;
  }

  async function run<T>(operation: () => Promise<T>, mayRebuild: boolean): Promise<T> {
    while (underWay) await underWay;
    try {
      return await operation();
    } catch (error) {
      if (!isDamage(error)) throw error;
      if (!rebuild || !mayRebuild || isBeyondRepair) {
        // Each further rebuild would only leave another copy behind.
        isBeyondRepair = true;
        reportDamage(`The table ${name} has a damaged page. Repair the database, or restore a backup.`);
        throw new Damaged(name, error);
      }
      underWay ??= rebuildOnce(rebuild).finally(() => {
        underWay = undefined;
      });
      return run(operation, false);
    }
  }

  return (kind, operation) => attempt(kind, () => run(operation, true));
}
