import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import type { Settings } from "../../../config/settings.ts";
import { replaceFile, unlessMissing } from "../../../workspace/files/files.ts";
import { sessionFolder } from "../../../workspace/sandbox/session-folder.ts";

const FILE = "terminal.json";

const ticketSchema = z.object({
  agentId: z.string(),
  harness: z.string(),
  conversationId: z.string(),
  cwd: z.string(),
  hosts: z.array(z.string()).optional(),
  worktree: z
    .looseObject({ path: z.string(), repository: z.string(), branch: z.string(), base: z.string() })
    .optional(),
});

/** What `bobbin terminal` needs of a confined session, so that it need not open the store. No agent can reach it. */
export type Ticket = z.output<typeof ticketSchema>;

export async function writeTicket(settings: Settings, sessionKey: string, ticket: Ticket): Promise<void> {
  const folder = await sessionFolder(settings, sessionKey);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await replaceFile(join(folder, FILE), JSON.stringify(ticket), 0o600);
}

export async function readTicket(settings: Settings, sessionKey: string): Promise<Ticket> {
  const text = await unlessMissing(readFile(join(await sessionFolder(settings, sessionKey), FILE), "utf8"));
  if (text !== undefined) return ticketSchema.parse(JSON.parse(text));
  throw new Refusal(
    `The session ${quote(sessionKey)} is not waiting for a terminal. Run \`/acp terminal\` in its thread, then the whole command that it shows.`,
  );
}

export async function removeTicket(settings: Settings, sessionKey: string): Promise<void> {
  await rm(join(await sessionFolder(settings, sessionKey), FILE), { force: true });
}
