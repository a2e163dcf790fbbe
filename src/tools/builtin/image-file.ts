import { buffer } from "node:stream/consumers";
import { Refusal } from "../../base/errors.ts";
import { imageTypeOf, LARGEST_IMAGE } from "../../base/images.ts";
import { megabytes, quote } from "../../base/text.ts";
import { withFile } from "../../workspace/files/files.ts";
import type { Confined } from "../../workspace/files/paths.ts";
import { SNIFFED_BYTES } from "./lines.ts";

/** The file, if its bytes are those of an image that models take, whatever its name. */
export function readImage({ path, relative }: Confined): Promise<{ mediaType: string; data: Buffer } | undefined> {
  return withFile(path, async (file) => {
    const start = await file.read(Buffer.alloc(SNIFFED_BYTES), 0, SNIFFED_BYTES, 0);
    const mediaType = await imageTypeOf(start.buffer.subarray(0, start.bytesRead));
    if (!mediaType) return undefined;
    const data = await buffer(file.createReadStream({ start: 0, end: LARGEST_IMAGE, autoClose: false }));
    if (data.length <= LARGEST_IMAGE) return { mediaType, data };
    throw new Refusal(
      `${quote(relative)} is an image over ${megabytes(LARGEST_IMAGE)}, which models refuse. Read a smaller copy.`,
    );
  });
}
