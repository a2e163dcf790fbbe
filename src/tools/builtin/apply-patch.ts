import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { defineTool } from "../tool.ts";
import { isEnvelope, parseEnvelope } from "./patch/envelope.ts";
import { StagedChanges } from "./patch/staged-changes.ts";
import { parseUnifiedDiff } from "./patch/unified.ts";
import { normalizeText } from "./text-file.ts";

export const applyPatchTool = defineTool({
  name: "apply_patch",
  group: "fs",
  profiles: ["coding"],
  writesFiles: true,
  aliases: ["apply-patch"],
  description: "Add, change, move or delete files, all or nothing.",
  input: z.object({ input: z.string().describe("A unified diff, or *** Begin Patch … *** End Patch") }),
  subject: ({ input }) => /^(?:\*\*\* \w+ File: |\+\+\+ (?:b\/)?)([^\t\r\n]+)/m.exec(input)?.[1] ?? "",
  async run({ input }, context) {
    const patch = normalizeText(input);
    const changes = isEnvelope(patch) ? parseEnvelope(patch) : await parseUnifiedDiff(patch);
    if (changes.length === 0)
      throw new Refusal("The patch changes no file. Send a unified diff, or `*** Begin Patch`.");
    const staged = new StagedChanges(context);
    for (const change of changes) await staged.apply(change);
    return { text: `Applied:\n${(await staged.save()).join("\n")}` };
  },
});
