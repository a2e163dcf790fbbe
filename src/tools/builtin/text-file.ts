import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { access, lstat } from "node:fs/promises";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { Refusal } from "../../base/errors.ts";
import { megabytes, quote } from "../../base/text.ts";
import { makeFolders, replaceFile, unlessMissing, withFile } from "../../workspace/files/files.ts";
import type { Confined } from "../../workspace/files/paths.ts";

export const LARGEST_FILE_BYTES = 10 * 2 ** 20;
const CR = 13;
const LF = 10;
const BOM = "\uFEFF";

/** A file's text as a model writes it: no byte-order mark, and LF where the file has CRLF throughout. */
export interface TextFile {
  text: string;
  /** Gives changed text the file's form again. */
  encode(text: string): string;
}

export async function readWhole({ path, relative }: Confined): Promise<Buffer> {
  const data = await withFile(path, (file) =>
    buffer(file.createReadStream({ end: LARGEST_FILE_BYTES, autoClose: false })),
  );
  if (data.length <= LARGEST_FILE_BYTES) return data;
  throw new Refusal(`${quote(relative)} is over this tool's limit of ${megabytes(LARGEST_FILE_BYTES)}.`);
}

export function decodeText({ relative }: Confined, data: Buffer): TextFile {
  if (!isUtf8(data) || data.includes(0))
    throw new Refusal(`${quote(relative)} is not UTF-8 text. An edit would damage a binary file or another encoding.`);
  const raw = data.toString();
  const mark = raw.startsWith(BOM) ? BOM : "";
  const crlf = raw.includes("\r\n") && !/(?<!\r)\n/.test(raw);

  return {
    text: (crlf ? withoutCr(data) : raw).slice(mark.length),
    encode: (text) => mark + (crlf ? withCr(Buffer.from(text)) : text),
  };
}

/** A model's text in the form of `TextFile.text`. It may have copied either mark from what `read` gave it. */
export function normalizeText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/^\uFEFF/, "");
}

/** This and `withCr` work on bytes, as `replaceAll` takes a second for the millions of lines that a file can have. */
function withoutCr(data: Buffer): string {
  const result = Buffer.alloc(data.length);
  let length = 0;
  for (let at = 0; at < data.length; at++) {
    if (data[at] !== CR || data[at + 1] !== LF) result[length++] = data[at] ?? 0;
  }
  return result.toString("utf8", 0, length);
}

function withCr(data: Buffer): string {
  const result = Buffer.alloc(2 * data.length);
  let length = 0;
  for (let at = 0; at < data.length; at++) {
    if (data[at] === LF) result[length++] = CR;
    result[length++] = data[at] ?? 0;
  }
  return result.toString("utf8", 0, length);
}

/** The permissions of a file that may be replaced, or undefined if there is none yet. */
export async function modeOf({ path, relative }: Confined): Promise<number | undefined> {
  const stats = await unlessMissing(lstat(path));
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new Refusal(`${quote(relative || ".")} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
  await access(path, constants.W_OK);
  return stats.mode & 0o777;
}

export async function saveFile(file: Confined, data: string): Promise<void> {
  const mode = await modeOf(file);
  await makeFolders(dirname(file.path));
  await replaceFile(file.path, data, mode);
}
