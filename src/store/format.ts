import { Refusal } from "../base/errors.ts";
import type { Store } from "./store.ts";

/** Entry n takes a store from format n + 1 to n + 2. Each must be safe to run twice, as a crash may interrupt it. */
const MIGRATIONS: ((store: Store) => Promise<void>)[] = [];

export const FORMAT_KEY = "format";
export const FORMAT_VERSION = MIGRATIONS.length + 1;

export function refuseNewerFormat(found: number, where: string): void {
  if (found <= FORMAT_VERSION) return;
  throw new Refusal(
    `${where} has format ${found}, from a newer Bobbin; this one reads up to format ${FORMAT_VERSION}. Upgrade Bobbin, or restore a backup. Nothing was changed.`,
  );
}

export async function migrate(store: Store): Promise<void> {
  const found = await store.meta.get(FORMAT_KEY);
  if (found === undefined) return store.meta.set(FORMAT_KEY, FORMAT_VERSION);
  for (const [offset, migration] of MIGRATIONS.slice(found - 1).entries()) {
    await migration(store);
    await store.meta.set(FORMAT_KEY, found + offset + 1);
  }
}
