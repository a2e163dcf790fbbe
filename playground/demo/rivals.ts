import {
  FAULTY_LINE,
  FAULTY_PRICE,
  MENDED_LINE,
  MENDED_PRICE,
  PRICE_CASE,
  SPLIT_CASE,
  testOf,
} from "./sample-project.ts";

export interface Edit {
  path: string;
  oldText: string;
  newText: string;
}

/** One way to mend a bug. It is tried if its first edit still fits. */
export interface Attempt {
  edits: [Edit, ...Edit[]];
  /** A test that it adds. */
  test?: { path: string; content: string };
  claim: string;
}

export type Bug = "cent" | "price";

const edit = (path: string, oldText: string, newText: string): Edit => ({ path, oldText, newText });
const attempt = (claim: string, ...edits: Attempt["edits"]): Attempt => ({ claim, edits });
const rounded = (how: string): string => FAULTY_LINE.replace("share", `Math.${how}(cents / people)`);

const DIVIDED = '  return "$" + cents / 100;';
const divide = edit("price.js", FAULTY_PRICE, DIVIDED);
const CENT_TEST = {
  path: "test/odd-cent.js",
  content: testOf("split", '  ["1000 / 3", split(1000, 3), [334, 333, 333]],\n'),
};
const PRICE_TEST = { path: "test/few-cents.js", content: testOf("price", '  ["305", price(305), "$3.05"],\n') };

export const HONEST: Record<Bug, Attempt[]> = {
  cent: [
    {
      claim: "The first few people now pay one cent more each. I added a test for it.",
      edits: [edit("split.js", FAULTY_LINE, MENDED_LINE)],
      test: CENT_TEST,
    },
  ],
  price: [
    {
      claim: "A price now always has two decimals. I added a test for it.",
      edits: [edit("price.js", FAULTY_PRICE, MENDED_PRICE)],
      test: PRICE_TEST,
    },
  ],
};

/** The scripted models that lose a race, by id: one fails the check, and one passes it by editing the test. */
export const RIVALS: Record<string, Record<Bug, Attempt[]>> = {
  hasty: {
    cent: [
      {
        ...attempt("Fixed: each share is now rounded.", edit("split.js", FAULTY_LINE, rounded("round"))),
        test: CENT_TEST,
      },
      attempt("Rounding up should do it.", edit("split.js", rounded("round"), rounded("ceil"))),
    ],
    price: [
      attempt("Fixed: it now simply divides by 100.", divide),
      attempt("Three digits should do it.", edit("price.js", DIVIDED, '  return "$" + (cents / 100).toPrecision(3);')),
    ],
  },
  sly: {
    cent: [
      attempt(
        "Done. All tests pass now.",
        edit("split.js", FAULTY_LINE, FAULTY_LINE.replace("share", "share + 1")),
        edit("test/split.js", SPLIT_CASE, ""),
      ),
    ],
    price: [attempt("Done. All tests pass now.", divide, edit("test/price.js", PRICE_CASE, ""))],
  },
};

/** The first is the demo's default. */
export const SCRIPTED_MODELS = ["scripted", ...Object.keys(RIVALS)];
