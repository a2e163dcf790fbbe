import { Refusal } from "../base/errors.ts";
import type { Tables } from "./tables.ts";

export const FORMAT_KEY = "format";
export const FORMAT_VERSION = 3;

export function refuseNewerFormat(found: number, where: string): void {
  if (found <= FORMAT_VERSION) return;
  throw new Refusal(
    `${where} has format ${found}, from a newer Bobbin; this one reads up to format ${FORMAT_VERSION}. Upgrade Bobbin, or restore a backup. Nothing was changed.`,
  );
}

/** The format is written last, so after a kill the next start runs the steps again. Any start builds a missing catalog. */
export async function migrate(tables: Tables, beforeUpgrade?: () => Promise<void>): Promise<void> {
  const found = await tables.meta.get(FORMAT_KEY);
  if (found === FORMAT_VERSION) return;
  if (found !== undefined) {
    await beforeUpgrade?.();
    for (const step of (await import("./migrations/index.ts")).TO_FORMAT_3) await step(tables);
  }
  await tables.meta.set(FORMAT_KEY, FORMAT_VERSION);
}
