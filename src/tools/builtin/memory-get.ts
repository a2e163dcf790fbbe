import { z } from "zod";
import { encodingNote } from "../../base/encoding.ts";
import { Refusal } from "../../base/errors.ts";
import { head } from "../../base/text.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";
import { defineTool } from "../tool.ts";
import { fitLines, readLines, withNote } from "./lines.ts";

const NOTE_CHARS = 40;

export const memoryGetTool = defineTool({
  name: "memory_get",
  group: "memory",
  profiles: ["coding"],
  description: "Read lines of MEMORY.md or of a file in memory/.",
  input: z.object({
    path: z.string().default("MEMORY.md"),
    from: z.number().min(0).optional().describe("First line, from 1"),
    lines: z.number().min(1).optional(),
  }),
  subject: ({ path }) => path,
  run: ({ path, from = 1, lines }, context) =>
    withPathErrors(path, async () => {
      const file = await confine(context, path, "read");
      if (!/^(MEMORY\.md$|memory\/)/.test(file.relative)) {
        throw new Refusal("memory_get reads only MEMORY.md and the files in memory/.");
      }
      const { memoryGetDefaultLines, memoryGetMaxChars: maxChars } = context.agent.contextLimits;
      const first = Math.max(1, Math.floor(from));
      const count = Math.floor(lines ?? memoryGetDefaultLines);
      const excerpt = await readLines(file, { first, count, maxChars }, context.turn.signal);
      const text = withNote(excerpt, "from");
      if (text.length <= maxChars) return { text };
      // The notes count towards the limit, and a limit too small for them drops the one on how to go on.
      const note = encodingNote(excerpt.text);
      const room = maxChars - note.length - NOTE_CHARS;
      if (room <= NOTE_CHARS) return { text: head(note + excerpt.text, maxChars) };
      return { text: withNote(fitLines(excerpt.text, first, room), "from") };
    }),
});
