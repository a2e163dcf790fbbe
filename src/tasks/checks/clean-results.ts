import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Session } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { replaceFile, unlessMissing } from "../../workspace/files/files.ts";
import type { CheckInputs } from "./check-inputs.ts";

const cleanResult = z.object({
  passed: z.boolean(),
  /** The last one that ran. */
  step: z.enum(["set-up", "check"]),
  /** Such as "exit code 1". */
  summary: z.string(),
  elapsedMs: z.number(),
  /** What an agent reads of the log. Empty for a pass. */
  report: z.string(),
  /** The lines that name its failure, as a card shows them. */
  lines: z.array(z.string()).optional(),
  isCutShort: z.boolean().optional(),
  signature: z.object({ lines: z.array(z.string()), count: z.number() }).optional(),
});

/** What came of `setup` and `check` in a clean checkout. */
export type CleanResult = z.output<typeof cleanResult>;

/** With a `description`, the result holds only for a commit that has it. */
const stored = z.object({ result: cleanResult, description: z.string().optional() });

/** In the session's private folder, no other session finds it, and it is deleted with the session. */
async function pathOf({ processes }: HostContext, session: Session, key: string): Promise<string> {
  return join(await processes.sandbox.folderOf(session.key), "check-results", `${key}.json`);
}

export async function findResult(
  host: HostContext,
  session: Session,
  inputs: CheckInputs,
): Promise<CleanResult | undefined> {
  const text = await unlessMissing(readFile(await pathOf(host, session, inputs.key), "utf8"));
  if (!text) return undefined;
  const { result, description = inputs.description } = stored.parse(JSON.parse(text));
  return description === inputs.description ? result : undefined;
}

export async function saveResult(
  host: HostContext,
  session: Session,
  key: string,
  entry: z.output<typeof stored>,
): Promise<void> {
  const path = await pathOf(host, session, key);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await replaceFile(path, JSON.stringify(entry));
}
