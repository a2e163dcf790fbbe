import { text as readAll } from "node:stream/consumers";
import { encodingNote } from "../../base/encoding.ts";
import { Refusal } from "../../base/errors.ts";
import { head } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { unlessMissing, withFile } from "../../workspace/files/files.ts";
import { confine, withPathErrors } from "../../workspace/files/paths.ts";

const FOR_EVERY_DEPTH = ["AGENTS.md", "TOOLS.md", "SOUL.md", "IDENTITY.md", "USER.md"];
const FOR_DEPTH_0 = ["MEMORY.md", "HEARTBEAT.md", "BOOTSTRAP.md"];
const FILE_CHARS = 20_000;

/** The workspace files of a system prompt. */
export async function readInstructions(settings: Settings, workspace: string, depth: number): Promise<string> {
  const names = depth === 0 ? [...FOR_EVERY_DEPTH, ...FOR_DEPTH_0] : FOR_EVERY_DEPTH;
  const sections = names.map(async (name) => {
    const text = await readFileStart(settings, workspace, name, FILE_CHARS);
    return text && `# ${name}\n${text}`;
  });
  return (await Promise.all(sections)).filter(Boolean).join("\n\n");
}

/** The start of a workspace file; nothing if there is none. The same rules hold as for the `read` tool. */
export async function readFileStart(
  settings: Settings,
  workspace: string,
  name: string,
  chars: number,
): Promise<string> {
  try {
    const { path } = await confine({ settings, workspace }, name, "read");
    const reading = withFile(path, (file) => readAll(file.createReadStream({ end: chars * 4, autoClose: false })));
    const text = (await withPathErrors(name, () => unlessMissing(reading))) ?? "";
    if (text.includes("\0")) throw new Refusal("its encoding is not UTF-8.");
    const start = head(settings.secrets.hide(text).replaceAll("\r\n", "\n").trim(), chars);
    return encodingNote(start) + start;
  } catch (error) {
    if (error instanceof Refusal) return `(Not read: ${error.message})`;
    throw error;
  }
}
