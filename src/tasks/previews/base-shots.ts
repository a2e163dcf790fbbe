import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import { pageFault, type Shot } from "../../workspace/browser/browser.ts";
import { replaceFile, unlessMissing } from "../../workspace/files/files.ts";
import { resolveLinks } from "../../workspace/files/paths.ts";

/** Of all projects together. */
const MOST_KEPT = 20;

const stored = z.array(z.object({ base64: z.string(), faults: z.array(pageFault) }));

/** A base's shots, which `take` is asked for only once for each key. No agent's code had a part in them. */
export async function baseShots({ dataDir }: Settings, key: string, take: () => Promise<Shot[]>): Promise<Shot[]> {
  const folder = join(await resolveLinks(dataDir), "previews");
  const path = join(folder, `${key}.json`);
  const text = await unlessMissing(readFile(path, "utf8"));
  if (text) {
    const known = stored.parse(JSON.parse(text));
    return known.map(({ base64, faults }) => ({ picture: Buffer.from(base64, "base64"), faults }));
  }
  const shots = await take();
  // A page that hung may only have been starved.
  if (shots.some(({ picture }) => !picture)) return shots;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await replaceFile(
    path,
    JSON.stringify(shots.map(({ picture, faults }) => ({ base64: picture?.toString("base64"), faults }))),
  );
  await removeOldest(folder);
  return shots;
}

async function removeOldest(folder: string): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const dated = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
  for (const { path } of dated.sort((a, b) => b.time - a.time).slice(MOST_KEPT)) await rm(path);
}
