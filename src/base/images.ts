const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** A PNG's signature and header: the longest opening of these formats. */
const OPENING_BYTES = 33;
/** Anthropic's limit of 5 MB, which it counts in base64, is the lowest. */
export const LARGEST_IMAGE = 3.75 * 2 ** 20;

export interface LoadedImage {
  mediaType: string;
  base64: string;
}

/** The media type of an image that models take. It comes from the bytes, as providers refuse a label that is wrong. */
export async function imageTypeOf(data: Buffer): Promise<string | undefined> {
  // Every such image holds a NUL. Text that opens with "GIF" does not.
  if (!data.includes(0)) return undefined;
  const { fileTypeFromBuffer } = await import("file-type");
  const found = await fileTypeFromBuffer(data.subarray(0, OPENING_BYTES));
  return IMAGE_TYPES.find((type) => type === found?.mime);
}
