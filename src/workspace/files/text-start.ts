import { text as readAll } from "node:stream/consumers";
import { Refusal } from "../../base/errors.ts";
import { head } from "../../base/text.ts";
import { unlessMissing, withFile } from "./files.ts";
import { confine, type FileScope, withPathErrors } from "./paths.ts";

/** The start of a text file, trimmed and with LF line ends, if there is one. The `read` tool's rules hold. */
export async function readTextStart(scope: FileScope, name: string, chars: number): Promise<string | undefined> {
  const { path } = await confine(scope, name, "read");
  const reading = withFile(path, (file) => readAll(file.createReadStream({ end: chars * 4, autoClose: false })));
  const text = await withPathErrors(name, () => unlessMissing(reading));
  if (text?.includes("\0")) throw new Refusal("Its encoding is not UTF-8.");
  return text && head(scope.settings.secrets.hide(text).replaceAll("\r\n", "\n").trim(), chars);
}
