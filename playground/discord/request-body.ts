import { invalidField, refusal } from "./errors.ts";
import type { StoredFile } from "./model.ts";
import type { ApiRequest } from "./router.ts";

const MAX_REQUEST_BYTES = 25 * 1024 * 1024;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw refusal("invalidJson");
  }
}

export async function parseBody(raw: Buffer, contentType = ""): Promise<Pick<ApiRequest, "body" | "files">> {
  if (raw.length > MAX_REQUEST_BYTES) throw refusal("tooLarge");
  if (raw.length === 0) return { files: [] };
  if (contentType.startsWith("application/json")) return { body: parseJson(raw.toString()), files: [] };

  const form = await new Response(raw, { headers: { "content-type": contentType } }).formData().catch(() => {
    throw invalidField("body", "Expected application/json or multipart/form-data", "CONTENT_TYPE_INVALID");
  });
  const files: StoredFile[] = [];
  let body: unknown = {};
  for (const [key, value] of form) {
    if (typeof value !== "string") files.push({ name: value.name, data: Buffer.from(await value.arrayBuffer()) });
    else if (key === "payload_json") body = parseJson(value);
  }
  return { body, files };
}
