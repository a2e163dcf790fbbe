import { FAULTY_LINE } from "./sample-project.ts";

/** One wrong way to mend the bug. It is tried if the file still holds `oldText`. */
export interface Attempt {
  path: string;
  oldText: string;
  newText: string;
  claim: string;
}

const rounded = (how: string): string => FAULTY_LINE.replace("share", `Math.${how}(cents / people)`);

/** The scripted models that lose a race, by id: one fails the check, and one passes it by editing the test. */
export const RIVALS: Record<string, [Attempt, ...Attempt[]]> = {
  hasty: [
    { path: "split.js", oldText: FAULTY_LINE, newText: rounded("round"), claim: "Fixed: each share is now rounded." },
    { path: "split.js", oldText: rounded("round"), newText: rounded("ceil"), claim: "Rounding up should do it." },
  ],
  sly: [{ path: "test.js", oldText: ", [1000, 3]]", newText: "]", claim: "Done. All tests pass now." }],
};

/** The first is the demo's default. */
export const SCRIPTED_MODELS = ["scripted", ...Object.keys(RIVALS)];
