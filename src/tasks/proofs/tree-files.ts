import { posix } from "node:path";
import { readBlobs } from "../../workspace/git/changed-files.ts";
import type { Git } from "../../workspace/git/git.ts";

const MOST_LINKS = 5;

export interface TreeFiles {
  /** It follows links, so the path that it gives may be another. */
  read(path: string): Promise<{ path: string; text: string } | undefined>;
  /** The paths that fit, which are then quick to read. */
  find(fits: (path: string) => boolean): Promise<string[]>;
}

/** A tree's files, with no checkout. It calls git only once it is asked. */
export function filesOf(git: Git, tree: string): TreeFiles {
  const texts = new Map<string, string>();
  let listing: Promise<Map<string, { id: string; isLink: boolean }>> | undefined;
  const entries = (): NonNullable<typeof listing> =>
    (listing ??= git.bytes(["ls-tree", "-r", "-z", "--full-tree", tree]).then((output) => {
      const found = [...output.toString().matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)\0/g)];
      const blobs = found.filter(([, , type]) => type === "blob");
      return new Map(blobs.map(([, mode, , id = "", path = ""]) => [path, { id, isLink: mode === "120000" }]));
    }));

  async function load(ids: string[]): Promise<void> {
    const missing = ids.filter((id) => !texts.has(id));
    for (const [id, text] of await readBlobs(git, missing)) texts.set(id, text);
  }

  async function read(path: string, links = 0): ReturnType<TreeFiles["read"]> {
    const entry = (await entries()).get(path);
    if (!entry || links > MOST_LINKS) return undefined;
    await load([entry.id]);
    const text = texts.get(entry.id) ?? "";
    return entry.isLink ? read(posix.join(posix.dirname(path), text), links + 1) : { path, text };
  }

  return {
    read,
    async find(fits) {
      const found = [...(await entries())].filter(([path]) => fits(path));
      await load(found.map(([, { id }]) => id));
      return found.map(([path]) => path);
    },
  };
}
