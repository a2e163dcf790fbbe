import type { APIMessage } from "discord.js";
import type { Bot } from "../../src/discord/bot.ts";
import { receiveFiles } from "../../src/discord/inbound/files.ts";
import { copyFor, lines, quotationOf, uploadsOf } from "../../src/discord/inbound/reading.ts";
import type { SentFile } from "../../src/domain/mail.ts";

const REPORT_CHARS = 12_000;

interface Report {
  background: string;
  files: SentFile[];
  /** One line for each file that was left out. */
  skipped: string[];
}

/** Somebody else's message as an agent gets it: quoted, so that it reads as evidence and not as the task. */
export async function quoteReport(bot: Bot, message: APIMessage, cause: string): Promise<Report> {
  const uploads = uploadsOf(message).map((upload) => copyFor(cause, upload));
  const { files, skipped } = await receiveFiles(bot, uploads);
  const quotation = quotationOf(message, "Quoted report by", REPORT_CHARS);
  return { background: lines(quotation, ...skipped.map((line) => `[${line}]`)), files, skipped };
}
