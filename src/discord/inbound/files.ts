import type { Attachment } from "discord.js";
import { SECOND } from "../../base/clock.ts";
import { messageOf, Refusal } from "../../base/errors.ts";
import { imageTypeOf } from "../../base/images.ts";
import { megabytes, quote } from "../../base/text.ts";
import { sleep } from "../../base/waiting.ts";
import type { SentFile } from "../../domain/mail.ts";
import type { Connection } from "../connection.ts";
import { retryDelay } from "../failures.ts";

const FILE_BYTES = 10 * 2 ** 20;
const MESSAGE_BYTES = 25 * 2 ** 20;
const DOWNLOAD_TIMEOUT = 60 * SECOND;
const ATTEMPTS = 3;

export interface Upload {
  id: string;
  filename: string;
  url: string;
  /** Unknown for a picture in an embed or a component. */
  size?: number;
  /** Only a voice message has it. */
  duration_secs?: number;
  /** It is attached to the very message that is sent on. */
  isOwn?: boolean;
  /** It is skipped unless its bytes are a picture's. */
  mustBePicture?: boolean;
}

/** Downloads at once, as Discord's links expire. Returns one line for each file that it skipped. */
export async function receiveFiles(
  connection: Connection,
  uploads: Upload[],
): Promise<{ files: SentFile[]; skipped: string[] }> {
  const files: SentFile[] = [];
  const skipped: string[] = [];
  let total = 0;
  for (const upload of uploads) {
    const name = upload.filename;
    try {
      requireRoom(upload.size ?? 0, total);
      const data = await download(connection, upload.url);
      requireRoom(data.length, total);
      const isPicture = (await imageTypeOf(data)) !== undefined;
      if (upload.mustBePicture && !isPicture) throw new Refusal("it is not a picture");
      // An image stays part of the prompt. Any other file is copied to the workspace when its turn starts.
      const { blobs } = connection.store;
      const save = isPicture ? blobs.save : blobs.saveTemporarily;
      await save(upload.id, data.toString("base64"));
      const { duration_secs: seconds, isOwn = false } = upload;
      const voice = seconds === undefined ? undefined : { seconds, isOwn };
      files.push({ blobId: upload.id, name, bytes: data.length, voice });
      total += data.length;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      skipped.push(`Skipped ${quote(name, 80)}: ${error.message}.`);
    }
  }
  return { files, skipped };
}

function requireRoom(bytes: number, taken: number): void {
  if (bytes > FILE_BYTES) throw new Refusal(`it is ${megabytes(bytes)}, and the limit is ${megabytes(FILE_BYTES)}`);
  if (taken + bytes > MESSAGE_BYTES) throw new Refusal(`one message's files may total ${megabytes(MESSAGE_BYTES)}`);
}

/** The `file` option of a spawn, which does not start without it. */
export async function receiveTaskFile(connection: Connection, file: Attachment | undefined): Promise<SentFile[]> {
  const uploads = file ? [{ id: file.id, url: file.url, size: file.size, filename: file.name }] : [];
  const { files, skipped } = await receiveFiles(connection, uploads);
  if (skipped[0]) throw new Refusal(`${skipped[0]} Nothing was started.`);
  return files;
}

async function download({ clock, stopping }: Connection, url: string): Promise<Buffer> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await fetchBounded(url);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (attempt === ATTEMPTS) throw failedDownload(messageOf(error));
    }
    await sleep(clock, retryDelay(attempt), stopping);
  }
}

const failedDownload = (cause: string): Refusal =>
  new Refusal(`its download failed (${quote(cause, 80)}). Send it again`);

async function fetchBounded(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT) });
  if (!response.ok) {
    await response.body?.cancel();
    throw response.status >= 500 ? new Error(`HTTP ${response.status}`) : failedDownload(`HTTP ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > FILE_BYTES) throw new Refusal(`it is over the limit of ${megabytes(FILE_BYTES)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
