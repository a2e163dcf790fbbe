import { createHash } from "node:crypto";
import { join, posix } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import type { Config } from "../../config/schema.ts";
import { exists, removeTree, replaceFile } from "./files.ts";
import { withPathErrors } from "./paths.ts";
import { findScratchFolder, makeScratchFolder, SCRATCH } from "./scratch.ts";

const ATTACHMENTS = `${SCRATCH}/attachments`;
const MANIFEST = ".manifest.json";
const SETTING = "tools.sessions_spawn.attachments";
const LONGEST_NAME_BYTES = 255;

type Limits = Config["tools"]["sessions_spawn"]["attachments"];

export interface Attachment {
  name: string;
  content: string;
  encoding?: "utf8" | "base64";
  mimeType?: string;
}

export interface CheckedAttachment {
  name: string;
  data: Buffer;
  mimeType?: string;
}

export interface Receipt {
  count: number;
  totalBytes: number;
  relDir: string;
  files: { name: string; bytes: number; sha256: string; mimeType?: string }[];
}

/** Decodes the list, or refuses it whole. A refusal never repeats content. */
export function checkAttachments(list: Attachment[], limits: Limits): CheckedAttachment[] {
  if (list.length === 0) return [];
  if (!limits.enabled)
    throw new Refusal(`Attachments are disabled. Put the text in the task, or set ${SETTING}.enabled.`);
  if (list.length > limits.maxFiles) {
    throw new Refusal(`${count(list.length, "attachment")} are more than ${SETTING}.maxFiles (${limits.maxFiles}).`);
  }
  const names = new Set<string>();
  let totalBytes = 0;
  return list.map(({ name, content, encoding = "utf8", mimeType }) => {
    const refusal = (problem: string): Refusal => new Refusal(`The attachment ${quote(name, 80)} ${problem}.`);
    // Some file systems take names that differ in case or composition for the same.
    const folded = name.normalize().toLowerCase();
    if (!isFileName(name)) throw refusal("needs a plain file name, not a path");
    if (folded === MANIFEST) throw refusal("has the manifest's name. Rename it");
    if (names.has(folded)) throw refusal("is a duplicate. Give each its own name");
    names.add(folded);

    const bytes = Buffer.byteLength(content, encoding);
    totalBytes += bytes;
    if (bytes > limits.maxFileBytes) {
      throw refusal(`has ${count(bytes, "byte")}, more than ${SETTING}.maxFileBytes (${limits.maxFileBytes})`);
    }
    if (totalBytes > limits.maxTotalBytes)
      throw refusal(`takes the total past ${SETTING}.maxTotalBytes (${limits.maxTotalBytes})`);
    if (encoding === "base64" && !isBase64(content))
      throw refusal("is not valid base64. Check its alphabet and padding");
    return { name, data: Buffer.from(content, encoding), mimeType };
  });
}

function isFileName(name: string): boolean {
  return !/^\s*(?:\.{1,2}\s*)?$|[/\\\p{Cc}\p{Cs}]/u.test(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES;
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(text.replace(/==?$/, ""));
}

export function attachmentsDirOf(uuid: string): string {
  return `${ATTACHMENTS}/${uuid}`;
}

/** The manifest comes last, so that it proves the rest. A failure leaves no file. */
export function writeAttachments(workspace: string, relDir: string, checked: CheckedAttachment[]): Promise<Receipt> {
  const files = checked.map(({ name, data, mimeType }) => {
    return { name, bytes: data.length, sha256: createHash("sha256").update(data).digest("hex"), mimeType };
  });
  const receipt = { count: files.length, totalBytes: files.reduce((sum, { bytes }) => sum + bytes, 0), relDir, files };
  return withPathErrors(relDir, async () => {
    await removeAttachments(workspace, relDir);
    try {
      const folder = await makeScratchFolder(workspace, relDir);
      for (const { name, data } of checked) await replaceFile(join(folder, name), data, 0o600);
      await replaceFile(join(folder, MANIFEST), `${JSON.stringify(receipt, null, 2)}\n`, 0o600);
      return receipt;
    } catch (error) {
      await removeAttachments(workspace, relDir);
      throw error;
    }
  });
}

export async function hasAttachments(workspace: string, relDir: string): Promise<boolean> {
  const folder = await findScratchFolder(workspace, relDir);
  return folder !== undefined && exists(join(folder, MANIFEST));
}

export async function removeAttachments(workspace: string, relDir: string): Promise<void> {
  const uuid = posix.basename(relDir);
  if (relDir !== attachmentsDirOf(uuid) || !isFileName(uuid)) throw new Error(`${relDir} is no attachments folder.`);
  const parent = await findScratchFolder(workspace, ATTACHMENTS);
  if (parent) await removeTree(join(parent, uuid));
}
