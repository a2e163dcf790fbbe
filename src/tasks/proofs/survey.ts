import { posix } from "node:path";
import { type Classifier, classifierOf, isLockFile } from "../../domain/path-kinds.ts";
import type { Project } from "../../domain/project.ts";
import type { Edits } from "../../domain/proof.ts";
import type { Git } from "../../workspace/git/git.ts";
import { isRewritten, traceOf } from "./check-scripts.ts";
import { lostTestsIn } from "./lost-tests.ts";
import { mixedFileAt } from "./mixed-files.ts";
import { silencersIn } from "./silencers.ts";
import { filesOf } from "./tree-files.ts";
import { type ChangedEntry, changedEntries, type Replacement } from "./trees.ts";

const NAMED_PATHS = 3;
const MANIFEST = /(^|\/)(requirements[^/]*\.(txt|in)|go\.mod|Gemfile)$/;

/** A change, taken apart. */
export interface Survey {
  hasCode: boolean;
  hasNewTests: boolean;
  /** It deletes a source file with the tests in it, which `originals` cannot bring back into the run. */
  hasLostTests: boolean;
  /** Its tests, to put on the base. */
  tests: Replacement[];
  /** What those may need in order to run: its dependencies, and its version of the check. */
  tooling: Replacement[];
  /** The base's tests and check, to put on the change. */
  originals: Replacement[];
  edits?: Edits;
}

/** What one file adds to the survey. */
interface Share {
  isCode?: boolean;
  test?: Replacement;
  /** Its test has only lost lines. */
  onlyRemoves?: boolean;
  tooling?: Replacement;
  original?: Replacement;
  /** Set where it alters how the base was checked, which an ordinary new test does not. */
  edit?: "test" | "check";
}

/** A file that is as in the tree `given` raises no question: a revert takes back its tests on purpose. */
export async function surveyOf(
  git: Git,
  project: Project,
  from: string,
  tree: string,
  given?: string,
): Promise<Survey> {
  const base = filesOf(git, from);
  const [check, setup] = [await traceOf(base, project.check), await traceOf(base, project.setup)];
  const classify = await classifierOf(project, [...check.paths, ...setup.paths]);
  const files: (ChangedEntry & Share)[] = [];
  const own = given && new Set((await changedEntries(git, given, tree)).map(({ rawPath }) => rawPath));
  const entries = (await changedEntries(git, from, tree)).filter(({ rawPath }) => !own || own.has(rawPath));
  const newPackages = await newPackagesIn(git, from, entries);
  for (const entry of entries) files.push({ ...entry, ...(await shareOf(git, entry, classify, newPackages)) });

  const tests = entries.filter(({ path }) => classify(path) === "test");
  const silencers = await silencersIn(git, tests);
  const code = files.filter(({ path }) => classify(path) === "code");
  const lost = await lostTestsIn(git, code);
  for (const file of files) if (silencers.has(file.rawPath) || lost.has(file.rawPath)) file.edit = "test";
  const edited = files.filter(({ edit }) => edit);
  const now = edited.length > 0 ? await traceOf(filesOf(git, tree), project.check) : check;
  const rewritten = edited.filter(
    ({ path, rawPath, edit }) => silencers.get(rawPath) === "focus" || isRewritten(path, edit === "test", check, now),
  );
  const gone = new Set(files.flatMap(({ before, after }) => (after ? [] : before?.id)));
  return {
    hasCode: files.some(({ isCode }) => isCode),
    // A test that has only moved is not new.
    hasNewTests: files.some(({ test, after, onlyRemoves }) => test && after && !onlyRemoves && !gone.has(after.id)),
    hasLostTests: lost.size > 0,
    tests: files.flatMap(({ test }) => test ?? []),
    tooling: files.flatMap(({ tooling }) => tooling ?? []),
    originals: files.flatMap(({ original }) => original ?? []),
    edits: editsIn(edited, rewritten),
  };
}

/** The folders, each with its last slash, that have a `package.json` and of which the base has nothing. */
async function newPackagesIn(git: Git, from: string, entries: ChangedEntry[]): Promise<string[]> {
  const manifests = entries.filter(({ path, before }) => !before && path.endsWith("/package.json"));
  if (manifests.length === 0) return [];
  const known = new Set((await git.run(["ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", from])).split("\0"));
  return manifests.map(({ path }) => posix.dirname(path)).flatMap((folder) => (known.has(folder) ? [] : `${folder}/`));
}

async function shareOf(git: Git, entry: ChangedEntry, classify: Classifier, newPackages: string[]): Promise<Share> {
  const { path, rawPath, before, after } = entry;
  const kind = classify(path);
  const original = { rawPath, entry: before };
  const changed = { rawPath, entry: after };
  // A line that is only added can switch a test off, and so can a config that the base lacks.
  if (kind === "test")
    return { test: changed, original, edit: before && "test", onlyRemoves: await addsNoLine(git, entry) };
  if (kind === "check") {
    // A new package's config judges no test of the base. Python's hooks reach the whole run from anywhere.
    const isLocal = !path.endsWith(".py") && newPackages.some((folder) => path.startsWith(folder));
    return isLocal ? { tooling: changed } : { tooling: changed, original, edit: "check" };
  }
  if (kind !== "code") return isLockFile(path) ? { tooling: changed } : {};
  return (await shareOfMixed(git, entry)) ?? (MANIFEST.test(path) ? { tooling: changed } : { isCode: true });
}

async function addsNoLine(git: Git, { before, after }: ChangedEntry): Promise<boolean> {
  if (!before?.mode.startsWith("100") || !after?.mode.startsWith("100")) return false;
  return (await git.run(["diff", "--numstat", before.id, after.id])).startsWith("0\t");
}

async function shareOfMixed(git: Git, { path, rawPath, before, after }: ChangedEntry): Promise<Share | undefined> {
  const mixed = mixedFileAt(path);
  // The tests in a source file that is new, or gone, cannot run without it.
  if (!mixed || (mixed.kind === "test" && !(before && after))) return undefined;
  const { kind, part, needed } = mixed;
  const whole = { rawPath, entry: after };
  // A link may lead to any scripts.
  if ([before, after].some((entry) => entry && !entry.mode.startsWith("100")))
    return kind === "check" ? { tooling: whole, original: { rawPath, entry: before }, edit: kind } : undefined;
  const [old = "", now = ""] = await Promise.all(
    [before, after].map(async (entry) => entry && (await git.bytes(["cat-file", "blob", entry.id])).toString()),
  );
  const saying = (text: string): Replacement => ({ rawPath, entry: { mode: after?.mode ?? "100644", text } });
  const hasChanged = part.differs(old, now);
  const original = after ? saying(part.transplant(now, old)) : { rawPath, entry: before };
  if (kind === "test") {
    if (!hasChanged) return undefined;
    const withTests = part.transplant(old, now);
    return { isCode: withTests !== now, test: saying(withTests), original, edit: part.of(old) ? kind : undefined };
  }
  const tooling = needed && before && after ? needed.transplant(old, now) : now;
  const share = { isCode: tooling !== now, tooling: tooling === now ? whole : saying(tooling) };
  // A new package has no earlier scripts to go back to.
  return hasChanged && (before || !needed) ? { ...share, original, edit: kind } : share;
}

function editsIn(files: (ChangedEntry & Share)[], rewritten: ChangedEntry[]): Edits | undefined {
  if (files.length === 0) return undefined;
  const deleted = files.filter(({ after }) => !after);
  // The card has room for few, so the likeliest causes go first.
  const ranked = new Set([...rewritten, ...files.filter(({ edit }) => edit === "check"), ...deleted, ...files]);
  return {
    changed: files.length - deleted.length,
    deleted: deleted.length,
    paths: [...ranked].slice(0, NAMED_PATHS).map(({ path }) => path),
    areAllTests: files.every(({ edit }) => edit === "test"),
    ...(rewritten[0] && { rewritten: rewritten[0].path }),
  };
}
