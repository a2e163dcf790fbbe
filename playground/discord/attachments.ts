import { extname } from "node:path";
import type { APIAttachment } from "discord-api-types/v10";
import type { FileInput, StoredFile } from "./model.ts";
import type { World } from "./world.ts";

const CONTENT_TYPES: Record<string, string> = {
  ".gif": "image/gif",
  ".jpeg": "image/jpeg",
  ".jpg": "image/jpeg",
  ".json": "application/json; charset=utf-8",
  ".md": "text/markdown; charset=utf-8",
  ".pdf": "application/pdf",
  ".png": "image/png",
  ".txt": "text/plain; charset=utf-8",
  ".webp": "image/webp",
};

export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export function storedFile({ name, data }: FileInput): StoredFile {
  return { name, data: typeof data === "string" ? Buffer.from(data) : data };
}

/** Makes the file downloadable. As on Discord, a file of unknown kind has no content type. */
export function upload(world: World, channelId: string, file: FileInput): APIAttachment {
  const id = world.nextId();
  const { data } = storedFile(file);
  const contentType = file.contentType ?? CONTENT_TYPES[extname(file.name).toLowerCase()];
  if (!file.broken) world.downloads.set(id, { data, contentType: contentType ?? "application/octet-stream" });
  const expiry = (Math.floor(Date.now() / 1000) + 24 * 60 * 60).toString(16);
  const url = `${world.origin}/attachments/${channelId}/${id}/${encodeURIComponent(file.name)}?ex=${expiry}`;
  const size = file.size ?? data.length;
  return { id, filename: file.name, size, content_type: contentType, url, proxy_url: url, duration_secs: file.seconds };
}
