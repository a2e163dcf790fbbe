import type { Settings } from "../../config/settings.ts";
import type { TouchedTests } from "../../domain/race.ts";
import type { Task } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";

/** A word of a folder's or a file's name, as in `tests/`, `cart.test.ts`, `test_cart.py` and `cart_spec.rb`. */
const TEST_WORD = /(^|[/._-])(tests?|specs?|e2e|testdata|conftest|snapshots)([/._-]|$)/i;
/** As in `CartTest.java` and `ShopTests/`. */
const TEST_SUFFIX = /[a-z\d](Tests?|Spec)[./]/;
const PROSE = /\.(md|mdx|rst|adoc)$/i;
const TEST_FOLDER = /(^|\/)(tests?|testdata)\//i;

export function isTestPath(path: string): boolean {
  return PROSE.test(path) ? TEST_FOLDER.test(path) : TEST_WORD.test(path) || TEST_SUFFIX.test(path);
}

/** A line that is only added can switch a test off too, so any edit counts. A moved file counts as deleted. */
export async function touchedTestsOf(settings: Settings, change: Task): Promise<TouchedTests | undefined> {
  const git = await Git.open(settings, change.worktree.repository);
  const options = ["-r", "-z", "--no-renames", "--name-status", "--diff-filter=DMT"];
  const listing = await git.run(["diff-tree", ...options, change.from, change.tree, "--"]);
  const tests = [...listing.matchAll(/([DMT])\0([^\0]+)\0/g)].filter(([, , path = ""]) => isTestPath(path));
  const deleted = tests.filter(([, status]) => status === "D");
  const firstPath = (deleted[0] ?? tests[0])?.[2];
  return firstPath ? { changed: tests.length - deleted.length, deleted: deleted.length, firstPath } : undefined;
}
