import { REPLAY_WINDOW } from "../schema.ts";

import type { Tables } from "../tables.ts";

/** Uploaded files, in base64. */
export interface BlobsRepository {
  find(id: string): Promise<string | undefined>;
  save(id: string, base64: string): Promise<void>;
  /** For a file that is needed only until its turn starts. */
  saveTemporarily(id: string, base64: string): Promise<void>;
  /** Each with the words that were heard in it, if it is a voice message. */
  remove(...ids: string[]): Promise<void>;
}

export function blobsRepository({ blobs }: Tables): BlobsRepository {
  return {
    find: (id) => blobs.get(id),
    save: (id, base64) => blobs.set(id, base64),
    saveTemporarily: (id, base64) => blobs.set(id, base64, REPLAY_WINDOW),
    remove: (...ids) => blobs.delete(...ids.flatMap((id) => [id, `${id}/words`])),
  };
}
