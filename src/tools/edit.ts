import { z } from "zod";
import { Refusal } from "../errors.ts";
import { quote } from "../text.ts";
import { confine, explained } from "../workspace/paths.ts";
import { decodeText, plain, readWhole, saveFile } from "./text-file.ts";
import { defineTool } from "./tool.ts";

export const editTool = defineTool({
  name: "edit",
  description: "Replace oldText, which must occur exactly once in the file.",
  input: z.object({ path: z.string(), oldText: z.string().min(1), newText: z.string() }),
  subject: ({ path }) => path,
  run: ({ path, oldText, newText }, context) =>
    explained(path, async () => {
      const file = await confine(context, path, "write");
      const { text, encode } = decodeText(file, await readWhole(file));
      // A file with mixed line breaks keeps them, so the passage may have either kind.
      const spellings = [plain, (part: string) => plain(part).replaceAll("\n", "\r\n"), (part: string) => part];
      const spell = spellings.find((candidate) => text.includes(candidate(oldText)));
      if (!spell) throw new Refusal(`oldText is not in ${quote(path)}. Read the file, and copy the text exactly.`);
      const passage = spell(oldText);
      const start = text.indexOf(passage);
      if (text.includes(passage, start + 1)) {
        throw new Refusal(`oldText occurs more than once in ${quote(path)}. Include more of the lines around it.`);
      }
      const before = text.slice(0, start);
      await saveFile(file, encode(before + spell(newText) + text.slice(start + passage.length)));
      return { text: `Edited ${file.relative} at line ${before.split("\n").length}.` };
    }),
});
