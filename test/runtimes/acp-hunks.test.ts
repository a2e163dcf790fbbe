import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksBetween } from "../../src/runtimes/acp/hunks.ts";

test("the hunks turn one text into the other, and name the right lines", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "a\n"), maxLength: 30, size: "max" });
  const check = (start, removed, added, end) => {
    const before = start + removed + end;
    const hunks = hunksBetween(before, start + added + end);
    expect(applyPatch(before, { hunks })).toBe(start + added + end);
    for (const { oldStart, oldLines, lines } of hunks) {
      const old = lines.filter((line) => /^[ -]/.test(line)).map((line) => line.slice(1));
      expect(before.split("\n").slice(oldStart - 1, oldStart - 1 + oldLines)).toEqual(old);
    }
  };
  fc.assert(fc.property(text, text, text, text, check), { seed: 1, numRuns: 500 });
});

test("a small change to a large file is a small hunk, and a large one is not searched", () => {
  const lines = "a\n".repeat(300_000);
  expect(hunksBetween(`${lines}b\n${lines}`, `${lines}c\n${lines}`)).toMatchObject([
    { oldStart: 299_998, oldLines: 7 },
  ]);
  expect(hunksBetween(`b${lines}b`, `c${lines}c`)).toBeUndefined();
});
