import { readBlobs } from "../../workspace/git/changed-files.ts";
import type { Git } from "../../workspace/git/git.ts";
import { mixedFileAt } from "./mixed-files.ts";
import type { ChangedEntry } from "./trees.ts";

/** By `rawPath`, the deleted source files that held tests which no other changed file has taken over as they were. */
export async function lostTestsIn(git: Git, code: ChangedEntry[]): Promise<Set<string>> {
  const sources = code.flatMap(({ path, rawPath, before, after }) => {
    const [mixed, version] = [mixedFileAt(path), after ?? before];
    if (mixed?.kind !== "test" || !version?.mode.startsWith("100")) return [];
    return { rawPath, part: mixed.part, id: version.id, isDeleted: !after };
  });
  const deleted = sources.filter(({ isDeleted }) => isDeleted);
  if (deleted.length === 0) return new Set();
  const ids = sources.map(({ id }) => id);
  const texts = await readBlobs(git, ids);
  const testsOf = ({ part, id }: (typeof sources)[number]): string => part.of(texts.get(id) ?? "");
  const kept = new Set(["", ...sources.filter(({ isDeleted }) => !isDeleted).map(testsOf)]);
  return new Set(deleted.filter((source) => !kept.has(testsOf(source))).map(({ rawPath }) => rawPath));
}
