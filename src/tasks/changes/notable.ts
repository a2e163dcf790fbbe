import { hideUrlLogins } from "../../base/secrets.ts";
import { shorten } from "../../base/text.ts";
import type { Notable } from "../../domain/change.ts";
import { dependenciesIn, isManifest } from "../../domain/dependencies.ts";
import { classifierOf, isCiFile, isLockFile } from "../../domain/path-kinds.ts";
import type { Project } from "../../domain/project.ts";
import { type FileChange, isLarge, readBlobs } from "../../workspace/git/changed-files.ts";
import type { Git } from "../../workspace/git/git.ts";

const NAMED = 3;
const NAME_CHARS = 60;
const MOST_MANIFESTS = 30;

type Found = Partial<Record<Notable["kind"], Notable["first"]>>;

const namesOf = (files: FileChange[]): Notable["first"] => files.map(({ path }) => ({ name: path }));

/** What deserves a look in a change, however many files it has. It calls git only if a manifest has changed. */
export async function notableIn(git: Git, files: FileChange[], project: Pick<Project, "tests">): Promise<Notable[]> {
  const sized = files.filter((file) => file.after && (file.isBinary || (isLarge(file) && !isLockFile(file.path))));
  const found: Found = {
    ...(await dependencyChanges(git, files)),
    ci: namesOf(files.filter(({ path }) => isCiFile(path))),
    "deleted-tests": namesOf(await deletedTests(files, project)),
    large: sized.map(({ path, bytes = 0 }) => ({ name: path, bytes })).sort((a, b) => b.bytes - a.bytes),
  };
  return Object.entries(found).flatMap(([kind, all]) =>
    all.length > 0 ? { kind: kind as Notable["kind"], first: all.slice(0, NAMED), count: all.length } : [],
  );
}

/** A test that only moved, and is still a test, is not deleted. */
async function deletedTests(files: FileChange[], project: Pick<Project, "tests">): Promise<FileChange[]> {
  if (files.every(({ after }) => after)) return [];
  const kindOf = await classifierOf(project);
  const tests = files.filter(({ path }) => kindOf(path) === "test");
  const added = new Set(tests.flatMap(({ before, after }) => (!before && after?.id) || []));
  return tests.filter(({ before, after }) => before && !after && !added.has(before.id));
}

async function dependencyChanges(git: Git, files: FileChange[]): Promise<Found> {
  const manifests = files.filter(({ path }) => isManifest(path));
  const small = manifests.filter(({ bytes }) => bytes === undefined).slice(0, MOST_MANIFESTS);
  const ids = small.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat());
  const texts = await readBlobs(git, ids);
  const [added, removed] = [new Set<string>(), new Set<string>()];
  const unread = manifests.filter(({ path, before, after }) => {
    const [old, now] = [before, after].map((version) => {
      const text = version ? texts.get(version.id) : "";
      const names = text === undefined ? undefined : dependenciesIn(path, text);
      return names && new Set(names);
    });
    if (!old || !now) return true;
    for (const name of now) if (!old.has(name)) added.add(name);
    for (const name of old) if (!now.has(name)) removed.add(name);
    return false;
  });
  // One that only moved to another manifest is neither.
  const only = (names: Set<string>, others: Set<string>): Notable["first"] =>
    [...names].filter((name) => !others.has(name)).map((name) => ({ name: shorten(hideUrlLogins(name), NAME_CHARS) }));
  return {
    "dependencies-added": only(added, removed),
    "dependencies-removed": only(removed, added),
    "unread-manifests": namesOf(unread),
  };
}
