import { isUtf8 } from "node:buffer";
import { messageOf, ShuttingDown } from "../../errors.ts";
import { idFrom } from "../../ids.ts";
import type { Store } from "../../store/store.ts";
import { megabytes, oneLine, quote } from "../../text.ts";
import { saveSentFile } from "../../workspace/scratch.ts";
import type { PromptImage, PromptMessage } from "../entries.ts";
import type { Mail, SentFile } from "../mail.ts";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** Anthropic's limit of 5 MB, which it counts in base64, is the lowest. */
const IMAGE_BYTES = 3.75 * 2 ** 20;
const INLINE_BYTES = 100_000;
/** What Discord turns a long paste into. */
const LONG_PASTE = "message.txt";

interface Unpacked {
  text: string;
  image?: PromptImage;
  notice?: string;
}

/** Mail as the agent reads it, and a line for each file that it cannot be shown. */
export async function promptMessageOf(
  store: Store,
  workspace: string,
  mail: Mail,
): Promise<{ message: PromptMessage; notices: string[] }> {
  const files: Unpacked[] = [];
  for (const file of mail.files ?? []) files.push(await unpack(store, workspace, file));
  const name = mail.author && !mail.verbatim && `[From ${oneLine(mail.author.name, 60).replaceAll("]", ")")}]`;
  const text = [name, mail.text, ...files.map((file) => file.text)].filter(Boolean).join("\n");
  return {
    message: { mailId: mail.id, kind: mail.kind, text, images: files.flatMap(({ image }) => image ?? []) },
    notices: files.flatMap(({ notice }) => notice ?? []),
  };
}

async function unpack(store: Store, workspace: string, { blobId, name, mediaType }: SentFile): Promise<Unpacked> {
  const data = Buffer.from((await store.blobs.get(blobId)) ?? "", "base64");
  const isText = isUtf8(data) && !data.includes(0);
  const inline = isText && data.length <= INLINE_BYTES ? new TextDecoder().decode(data) : undefined;
  if (inline !== undefined && name === LONG_PASTE) return { text: inline };

  let path: string;
  try {
    path = await saveSentFile(workspace, idFrom(blobId), name, data);
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    return { text: "", notice: `Skipped ${quote(name)}: it could not be saved (${quote(messageOf(error))}).` };
  }
  const text = `[File saved at ${path}]`;
  const isImage = IMAGE_TYPES.includes(mediaType);
  if (isImage && data.length <= IMAGE_BYTES) return { text, image: { blobId, name, mediaType } };
  if (isText) return { text: inline === undefined ? text : `${text}\n${inline}` };
  const why = isImage ? `images over ${megabytes(IMAGE_BYTES)}` : "this kind of file";
  return {
    text,
    notice: `Skipped ${quote(name)}: the model cannot take ${why}. Its tools will find it in the workspace.`,
  };
}
