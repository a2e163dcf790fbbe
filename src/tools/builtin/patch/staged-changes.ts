import { lstat, rmdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { makeFolders, removeTree, replaceFile, unlessMissing, withParentOpen } from "../../../workspace/files/files.ts";
import { type Confined, confine, withPathErrors } from "../../../workspace/files/paths.ts";
import type { ToolContext } from "../../tool.ts";
import { decodeText, modeOf, readWhole } from "../text-file.ts";
import type { FileChange } from "./change.ts";

interface Content {
  data: Buffer;
  mode?: number;
}

/** Content is undefined where there is no file. */
interface Entry {
  file: Confined;
  before?: Content;
  after?: Content;
}

/** A patch's changes, held in memory until every one of them is known to fit. */
export class StagedChanges {
  readonly #entries = new Map<string, Entry>();
  readonly #context: ToolContext;

  constructor(context: ToolContext) {
    this.#context = context;
  }

  async apply({ from, to, rewrite, mode }: FileChange): Promise<void> {
    const source = from === undefined ? undefined : await this.#load(from);
    const target = to === undefined ? undefined : await this.#load(to);
    if (source && !source.after) throw new Refusal(`${quote(source.file.relative)} does not exist.`);
    if (target?.after && target !== source)
      throw new Refusal(`${quote(target.file.relative)} exists already. Update it instead.`);
    if (from !== undefined && from !== to && (await this.#isLink(from))) {
      throw new Refusal(`${quote(from)} is a link, which apply_patch cannot move or delete.`);
    }
    const file = (source ?? target)?.file;
    let data = source?.after?.data ?? Buffer.alloc(0);
    if (rewrite && file) {
      const { text, encode } = decodeText(file, data);
      data = Buffer.from(encode(await rewrite(text, this.#context)));
    }
    const content = { data, mode: mode ?? source?.after?.mode };
    if (source) source.after = undefined;
    if (target) target.after = content;
  }

  /** Writes every change or, after undoing what it wrote, none. Returns a line for each file. */
  async save(): Promise<string[]> {
    const entries = [...this.#entries.values()].filter(({ before, after }) => before || after);
    const undo: (() => Promise<void>)[] = [];
    try {
      for (const { file, before, after } of entries) {
        await withPathErrors(file.relative, async () => {
          for (const folder of await makeFolders(dirname(file.path)))
            undo.unshift(() => withParentOpen(folder, (at) => rmdir(at)));
          await put(file, after);
        });
        undo.unshift(() => put(file, before));
      }
    } catch (error) {
      for (const step of undo) await step();
      throw error;
    }
    return entries.map(({ file, before, after }) => `${before ? (after ? "M" : "D") : "A"} ${file.relative}`);
  }

  #load(typed: string): Promise<Entry> {
    return withPathErrors(typed, async () => {
      const file = await confine(this.#context, typed, "write");
      const known = this.#entries.get(file.path);
      if (known) return known;
      const mode = await modeOf(file);
      const before = mode === undefined ? undefined : { data: await readWhole(file), mode };
      const entry = { file, before, after: before };
      this.#entries.set(file.path, entry);
      return entry;
    });
  }

  async #isLink(typed: string): Promise<boolean> {
    return (await unlessMissing(lstat(resolve(this.#context.workspace, typed))))?.isSymbolicLink() ?? false;
  }
}

function put({ path }: Confined, content: Content | undefined): Promise<void> {
  return content ? replaceFile(path, content.data, content.mode) : removeTree(path);
}
