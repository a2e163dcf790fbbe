import { readBlobs } from "../../workspace/git/changed-files.ts";
import type { Git } from "../../workspace/git/git.ts";
import type { ChangedEntry } from "./trees.ts";

const SOURCE_FILE = /\.([cm]?[jt]sx?|rb|py|go)$/;
/** The runner then leaves out the tests that are not so marked. */
const FOCUS = /^[ \t]*((it|test|describe|context|suite|specify)\.only\b|f(it|describe|context)[ (]["'`])/gm;
/** These can end the whole run with a pass. */
const EARLY_END = /\b(process\.exit|os\._exit|os\.Exit)\(0?\)|\bpytest\.exit\(|^func TestMain\(/gm;
/** In Mocha, a hook outside any `describe` runs for the tests of every file, and so can skip them all. */
const ROOT_HOOK = /^(before|beforeEach|setup|suiteSetup)\(|\bmochaHooks\b/gm;
const SKIP = /\bthis\.skip\(/g;

export type Silencer = "focus" | "early-end";

/** By `rawPath`, the test files that have gained a way to keep other tests from running. */
export async function silencersIn(git: Git, tests: ChangedEntry[]): Promise<Map<string, Silencer>> {
  const sources = tests.filter(({ path, after }) => after && SOURCE_FILE.test(path));
  const ids = sources.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat());
  const texts = await readBlobs(git, ids);
  const found = new Map<string, Silencer>();
  for (const { rawPath, before, after } of sources) {
    const countIn = (id: string | undefined, pattern: RegExp): number =>
      texts.get(id ?? "")?.match(pattern)?.length ?? 0;
    const hasGained = (pattern: RegExp): boolean => countIn(after?.id, pattern) > countIn(before?.id, pattern);
    const skipping = [ROOT_HOOK, SKIP];
    const skipsAll = skipping.some(hasGained) && skipping.every((pattern) => countIn(after?.id, pattern) > 0);
    if (hasGained(FOCUS)) found.set(rawPath, "focus");
    else if (hasGained(EARLY_END) || skipsAll) found.set(rawPath, "early-end");
  }
  return found;
}
