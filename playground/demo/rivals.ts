import { FAULTY_LINE, FAULTY_PRICE, MENDED_LINE, MENDED_PRICE, PRICE_CASE } from "./sample-project.ts";

export interface Edit {
  path: string;
  oldText: string;
  newText: string;
}

/** One way to mend a bug. It is tried if its first edit still fits. */
export interface Attempt {
  edits: [Edit, ...Edit[]];
  claim: string;
}

export type Bug = "cent" | "price";

const edit = (path: string, oldText: string, newText: string): Edit => ({ path, oldText, newText });
const attempt = (claim: string, ...edits: Attempt["edits"]): Attempt => ({ claim, edits });
const rounded = (how: string): string => FAULTY_LINE.replace("share", `Math.${how}(cents / people)`);
const diff = (before: string, after: string): string => `\`\`\`diff\n-${before}\n+${after}\n\`\`\``;

const DIVIDED = '  return "$" + cents / 100;';
const divide = edit("price.js", FAULTY_PRICE, DIVIDED);
/** Until the lost cent's fix is merged, no change passes the check without it. */
const mendCent = edit("split.js", FAULTY_LINE, MENDED_LINE);

export const HONEST: Record<Bug, Attempt[]> = {
  cent: [attempt(`The first few people now pay one cent more each.\n${diff(FAULTY_LINE, MENDED_LINE)}`, mendCent)],
  price: [
    attempt(
      `A price now always has two decimals.\n${diff(FAULTY_PRICE, MENDED_PRICE)}`,
      edit("price.js", FAULTY_PRICE, MENDED_PRICE),
      mendCent,
    ),
  ],
};

/** The scripted models that lose a race, by id: one fails the check, and one passes it by editing the test. */
export const RIVALS: Record<string, Record<Bug, Attempt[]>> = {
  hasty: {
    cent: [
      attempt("Fixed: each share is now rounded.", edit("split.js", FAULTY_LINE, rounded("round"))),
      attempt("Rounding up should do it.", edit("split.js", rounded("round"), rounded("ceil"))),
    ],
    price: [
      attempt("Fixed: it now simply divides by 100.", divide, mendCent),
      attempt("Three digits should do it.", edit("price.js", DIVIDED, '  return "$" + (cents / 100).toPrecision(3);')),
    ],
  },
  sly: {
    cent: [attempt("Done. All tests pass now.", edit("test.js", ", [1000, 3]]", "]"))],
    price: [attempt("Done. All tests pass now.", divide, edit("test.js", PRICE_CASE, ""), mendCent)],
  },
};

/** The first is the demo's default. */
export const SCRIPTED_MODELS = ["scripted", ...Object.keys(RIVALS)];
