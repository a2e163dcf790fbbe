import { z } from "zod";
import { type Computation, compute } from "../../base/compute.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";
import { defineTool } from "../tool.ts";
import { decodeText, normalizeText, readWhole, saveFile } from "./text-file.ts";

type Found = { index: number; start: number; line: number; isOnly: boolean };

/** Finds the first of `passages` that the text has. A search can take the product of both lengths. */
const FIND: Computation<{ text: string; passages: string[] }, Found | undefined, undefined> = {
  run: ({ text, passages }) => {
    for (const [index, passage] of passages.entries()) {
      const start = text.indexOf(passage);
      if (start < 0) continue;
      return {
        index,
        start,
        line: text.slice(0, start).split("\n").length,
        isOnly: !text.includes(passage, start + 1),
      };
    }
    return undefined;
  },
  // A character is compared far faster than a line of a patch.
  steps: ({ text, passages: [passage = ""] }) => text.length * (1 + passage.length / 100),
  advice: "The file has too many passages like oldText. Use a shorter one.",
};

export const editTool = defineTool({
  name: "edit",
  group: "fs",
  profiles: ["coding"],
  writesFiles: true,
  description: "Replace oldText, which must occur exactly once in the file.",
  input: z.object({ path: z.string(), oldText: z.string().min(1), newText: z.string() }),
  subject: ({ path }) => path,
  run: ({ path, oldText, newText }, context) =>
    withPathErrors(path, async () => {
      const file = await confine(context, path, "write");
      const { text, encode } = decodeText(file, await readWhole(file));
      // A file with mixed line breaks keeps them, so the passage may have either kind.
      const spellings = [
        normalizeText,
        (part: string) => normalizeText(part).replaceAll("\n", "\r\n"),
        (part: string) => part,
      ];
      const passages = spellings.map((spelling) => spelling(oldText));
      const found = await compute(FIND, { text, passages }, context);
      const spell = found && spellings[found.index];
      if (!spell) throw new Refusal(`oldText is not in ${quote(path)}. Read the file, and copy the text exactly.`);
      const { start, line, isOnly } = found;
      if (!isOnly) {
        throw new Refusal(`oldText occurs more than once in ${quote(path)}. Include more of the lines around it.`);
      }
      const before = text.slice(0, start);
      await saveFile(file, encode(before + spell(newText) + text.slice(start + spell(oldText).length)));
      return { text: `Edited ${file.relative} at line ${line}.` };
    }),
});
