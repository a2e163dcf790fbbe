import { z } from "zod";
import { count } from "../../base/text.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";
import { WRITE } from "../spawn-traits.ts";
import { defineTool } from "../tool.ts";
import { saveFile } from "./text-file.ts";

export const writeTool = defineTool({
  ...WRITE,
  writesFiles: true,
  description: "Create or replace a file, and its folders.",
  input: z.object({ path: z.string(), content: z.string() }),
  subject: ({ path }) => path,
  run: ({ path, content }, context) =>
    withPathErrors(path, async () => {
      const file = await confine(context, path, "write");
      await saveFile(file, content);
      return { text: `Wrote ${count(Buffer.byteLength(content), "byte")} to ${file.relative}.` };
    }),
});
