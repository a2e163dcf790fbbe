import { Keyv, type KeyvStorageAdapter } from "keyv";

/** One namespace of the store. A write is atomic, and durable once it resolves; there are no transactions. */
export interface Table<Value> {
  get(key: string): Promise<Value | undefined>;
  getMany(keys: string[]): Promise<(Value | undefined)[]>;
  set(key: string, value: Value, keepMs?: number): Promise<void>;
  /** Not atomic as a whole, but in order. */
  setMany(pairs: [string, Value][], keepMs?: number): Promise<void>;
  delete(...keys: string[]): Promise<void>;
  /** For the tables that hold only open work, bindings and other bounded things. */
  all(): Promise<[string, Value][]>;
}

/** Runs one operation of the store until it succeeds. */
export type Attempt = <T>(kind: "read" | "write", operation: () => Promise<T>) => Promise<T>;

export function keyvTable<Value>(adapter: KeyvStorageAdapter, attempt: Attempt): Table<Value> {
  // With no `error` listener Keyv throws. With one, a failed read or write would pass for a miss.
  const keyv = new Keyv<Value>({ store: adapter, serialization: { stringify: JSON.stringify, parse: JSON.parse } });
  const write = (operation: () => Promise<boolean>): Promise<void> =>
    attempt("write", async () => {
      if (!(await operation())) throw new Error("The database did not take a write.");
    });
  return {
    get: (key) => attempt("read", () => keyv.get(key)),
    getMany: async (keys) => (keys.length === 0 ? [] : attempt("read", () => keyv.getMany(keys))),
    set: (key, value, keepMs) => write(() => keyv.set(key, value, keepMs)),
    async setMany(pairs, ttl) {
      if (pairs.length === 0) return;
      await write(async () => (await keyv.setMany(pairs.map(([key, value]) => ({ key, value, ttl })))).every(Boolean));
    },
    async delete(...keys) {
      if (keys.length > 0) await attempt("write", () => keyv.deleteMany(keys));
    },
    all: () =>
      attempt("read", async () => {
        const pairs: [string, Value][] = [];
        for await (const pair of keyv.iterator()) pairs.push(pair);
        return pairs;
      }),
  };
}
