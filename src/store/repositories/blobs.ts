import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Uploaded files, in base64. */
export function blobsRepository({ blobs }: Tables) {
  return {
    find: (id: string): Promise<string | undefined> => blobs.get(id),
    save: (id: string, base64: string): Promise<void> => blobs.set(id, base64),
    /** For a file that is needed only until its turn starts. */
    saveTemporarily: (id: string, base64: string): Promise<void> => blobs.set(id, base64, REPLAY_WINDOW),
    /** Each with the words that were heard in it, if it is a voice message. */
    remove: (...ids: string[]): Promise<void> => blobs.delete(...ids.flatMap((id) => [id, `${id}/words`])),
  };
}
