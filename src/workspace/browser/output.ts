// An agent's server runs beside the browser, and could have written any of its files.
import { lstat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { unlessMissing, withFile } from "../files/files.ts";

const LARGEST_PICTURE = 12 * 2 ** 20;
/** The signature, then the length and the name of the header. */
const PNG_START = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const HEADER_END = 33;

/** Anything but a regular file of at most that size counts as missing. */
export async function readSmallFile(path: string, mostBytes: number): Promise<Buffer | undefined> {
  const stats = await unlessMissing(lstat(path));
  if (!stats?.isFile() || stats.size > mostBytes) return undefined;
  return withFile(path, (file) => buffer(file.createReadStream({ end: mostBytes, autoClose: false })));
}

/** Only a PNG that cannot unpack to more than a picture of that size. */
export async function readPicture(path: string, mostWidth: number, mostHeight: number): Promise<Buffer | undefined> {
  const data = await readSmallFile(path, LARGEST_PICTURE);
  if (!data || data.length < HEADER_END || !data.subarray(0, PNG_START.length).equals(PNG_START)) return undefined;
  const [width, height, isInterlaced] = [data.readUInt32BE(16), data.readUInt32BE(20), data[28] !== 0];
  if (width > mostWidth || height > mostHeight || isInterlaced) return undefined;
  // A second header would replace the first.
  for (let at = HEADER_END; at + 8 <= data.length; at += 12 + data.readUInt32BE(at))
    if (data.readUInt32BE(at + 4) === PNG_START.readUInt32BE(12)) return undefined;
  return data;
}
