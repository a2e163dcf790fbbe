import { createHash, randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createDeflate, createInflate } from "node:zlib";
import { codeOf } from "../../../base/errors.ts";
import { exists, removeTree, unlessMissing, withFile, withParentOpen } from "../../files/files.ts";
import type { Git } from "../git.ts";
import { OBJECT_ID } from "./refs.ts";
import { ensureFolder, entriesOf } from "./untrusted-files.ts";

/** Moves objects into each of the stores. Each is hashed anew and none is replaced, so a forged one does no harm. */
export async function moveObjects(from: string, stores: string[], git: () => Promise<Git>): Promise<void> {
  const folders = (await entriesOf(from)).filter((entry) => entry.isDirectory() && /^[0-9a-f]{2}$/.test(entry.name));
  await Promise.all(
    folders.map(async ({ name: start }) => {
      for (const entry of await entriesOf(join(from, start))) {
        if (!entry.isFile() || !OBJECT_ID.test(start + entry.name)) continue;
        const source = join(from, start, entry.name);
        for (const to of stores) {
          const target = join(to, start, entry.name);
          await ensureFolder(dirname(to), dirname(target));
          if (!(await exists(target))) await unlessMissing(copyLoose(source, target, start + entry.name));
        }
        await removeTree(source);
      }
    }),
  );
  const names = (await entriesOf(join(from, "pack"))).flatMap((entry) => (entry.isFile() ? [entry.name] : []));
  for (const pack of names.flatMap((name) => /^(pack-\w+)\.idx$/.exec(name)?.[1] ?? [])) {
    if (!names.includes(`${pack}.pack`)) continue;
    for (const to of stores) {
      await ensureFolder(dirname(to), join(to, "pack"));
      await unlessMissing(copyPack(join(from, "pack", `${pack}.pack`), join(to, "pack"), await git()));
    }
    for (const name of names) if (name.startsWith(`${pack}.`)) await removeTree(join(from, "pack", name));
  }
}

/** The content of the LFS files that the session has staged. It too is hashed anew. */
export async function copyLfsObjects(fromGitDir: string, toGitDir: string, folder = "lfs"): Promise<void> {
  for (const entry of await entriesOf(join(fromGitDir, folder))) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory() && /^lfs\/objects(\/[0-9a-f]{2}){0,2}$/.test(path))
      await copyLfsObjects(fromGitDir, toGitDir, path);
    const isObject = entry.isFile() && /^lfs\/objects\/(..)\/(..)\/\1\2[0-9a-f]{60}$/.test(path);
    if (!isObject || (await exists(join(toGitDir, path)))) continue;
    await ensureFolder(toGitDir, join(toGitDir, folder));
    await unlessMissing(copyLfsObject(join(fromGitDir, path), join(toGitDir, path), entry.name));
  }
}

function copyLfsObject(source: string, target: string, id: string): Promise<void> {
  return withParentOpen(target, async (at) => {
    const temporary = join(dirname(at), `tmp_${randomUUID()}`);
    const hash = createHash("sha256");
    try {
      await withFile(source, (file) =>
        pipeline(
          file.createReadStream().on("data", (chunk) => hash.update(chunk)),
          createWriteStream(temporary, { flags: "wx" }),
        ),
      );
      if (hash.digest("hex") === id) await rename(temporary, at);
      else await removeTree(source);
    } finally {
      await rm(temporary, { force: true });
    }
  });
}

function copyLoose(source: string, target: string, id: string): Promise<void> {
  return withParentOpen(target, async (at) => {
    const temporary = join(dirname(at), `tmp_obj_${randomUUID()}`);
    const hash = createHash(id.length === 40 ? "sha1" : "sha256");
    try {
      await withFile(source, (file) =>
        pipeline(
          file.createReadStream(),
          createInflate().on("data", (chunk: Buffer) => hash.update(chunk)),
          createDeflate({ level: constants.Z_BEST_SPEED }),
          createWriteStream(temporary, { flags: "wx", mode: 0o444 }),
        ),
      );
      if (hash.digest("hex") === id) await rename(temporary, at);
    } catch (error) {
      // A damaged object is left out, and a branch that needs it is then refused.
      if (!String(codeOf(error)).startsWith("Z_")) throw error;
    } finally {
      await rm(temporary, { force: true });
    }
  });
}

async function copyPack(source: string, folder: string, git: Git): Promise<void> {
  const temporary = join(folder, `tmp_${randomUUID()}`);
  try {
    await withFile(source, (file) =>
      pipeline(file.createReadStream(), createWriteStream(`${temporary}.pack`, { flags: "wx", mode: 0o444 })),
    );
    const { code, stdout } = await git.attempt(["index-pack", "--no-rev-index", `${temporary}.pack`]);
    const target = join(folder, `pack-${stdout.trim()}`);
    if (code !== 0 || (await exists(`${target}.idx`))) return;
    for (const ending of [".pack", ".idx"]) await rename(temporary + ending, target + ending);
  } finally {
    for (const ending of [".pack", ".idx"]) await rm(temporary + ending, { force: true });
  }
}
