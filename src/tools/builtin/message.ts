import { basename } from "node:path";
import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import type { SharedFile } from "../../domain/post.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";
import { defineTool, type ToolContext } from "../tool.ts";
import { readWhole } from "./text-file.ts";

export const messageTool = defineTool({
  name: "message",
  group: "messaging",
  profiles: ["messaging"],
  description: "Post text or a workspace file (up to 10 MB) in your thread now. Your answer is posted without it.",
  input: z.object({ text: z.string().optional(), path: z.string().optional() }),
  subject: ({ path }) => path ?? "",
  async run({ text = "", path }, context) {
    if (!text.trim() && !path) throw new Refusal("Give text, a path, or both.");
    await context.turn.share(text, path ? [await load(path, context)] : []);
    return { text: "Sent." };
  },
});

function load(path: string, context: ToolContext): Promise<SharedFile> {
  return withPathErrors(path, async () => {
    const data = await readWhole(await confine(context, path, "read"));
    return { name: basename(path), base64: data.toString("base64") };
  });
}
