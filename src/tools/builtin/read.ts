import { lstat, opendir } from "node:fs/promises";
import { z } from "zod";
import { count, quote } from "../../base/text.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";
import { defineTool } from "../tool.ts";
import { readImage } from "./image-file.ts";
import { readLines, withNote } from "./lines.ts";

const DEFAULT_LINES = 2000;
const MOST_CHARS = 1_000_000;
const MOST_ENTRIES = 1000;

export const readTool = defineTool({
  name: "read",
  group: "fs",
  profiles: ["coding"],
  description: "Read text or an image, or list a folder. Paths start at the workspace.",
  input: z.object({
    path: z.string(),
    offset: z.number().min(0).optional().describe("First line, from 1"),
    limit: z.number().min(1).optional().describe(`Lines; default ${DEFAULT_LINES}`),
  }),
  subject: ({ path }) => path,
  run: ({ path, offset = 1, limit = DEFAULT_LINES }, context) =>
    withPathErrors(path, async () => {
      const file = await confine(context, path, "read");
      if ((await lstat(file.path)).isDirectory()) return { text: await listFolder(file.path) };
      const image = await readImage(file);
      if (image) {
        const { mediaType, data } = image;
        const base64 = context.settings.secrets.hideInBytes(data).toString("base64");
        const text = `${quote(file.relative)} is an image of ${count(data.length, "byte")}.`;
        return { text, images: [{ mediaType, base64 }] };
      }
      const range = { first: Math.max(1, Math.floor(offset)), count: Math.floor(limit), maxChars: MOST_CHARS };
      return { text: withNote(await readLines(file, range, context.turn.signal), "offset") };
    }),
});

async function listFolder(folder: string): Promise<string> {
  const names: string[] = [];
  for await (const entry of await opendir(folder)) {
    if (names.length === MOST_ENTRIES) return `${names.sort().join("\n")}\n[Only ${MOST_ENTRIES} entries are shown]`;
    names.push(entry.isDirectory() ? `${entry.name}/` : entry.name);
  }
  return names.sort().join("\n") || "(empty folder)";
}
