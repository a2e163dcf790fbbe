import { Refusal } from "../base/errors.ts";
import type { Tables } from "./tables.ts";

export const FORMAT_KEY = "format";
/** Format 2 lists sessions in the catalog. */
export const FORMAT_VERSION = 2;

export function refuseNewerFormat(found: number, where: string): void {
  if (found <= FORMAT_VERSION) return;
  throw new Refusal(
    `${where} has format ${found}, from a newer Bobbin; this one reads up to format ${FORMAT_VERSION}. Upgrade Bobbin, or restore a backup. Nothing was changed.`,
  );
}

/**
 * No record changes between formats 1 and 2, and any start builds a missing catalog. So one write is the whole step:
 * a kill before it leaves a sound store of format 1, and a kill after it a sound one of format 2.
 */
export async function migrate({ meta }: Tables, beforeUpgrade?: () => Promise<void>): Promise<void> {
  const found = await meta.get(FORMAT_KEY);
  if (found === FORMAT_VERSION) return;
  if (found !== undefined) await beforeUpgrade?.();
  await meta.set(FORMAT_KEY, FORMAT_VERSION);
}
