import { expect, test } from "vitest";
import { tally } from "../../bench/soak/tally.ts";

const GIVEN_UP = "**unknown** <@1>\nBobbin was stopped three times during this turn";

function tallyOf(texts, { sent = 3, children = [], commands = [] } = {}) {
  const posts = ["**success**", ...texts].map((content) => ({ content }));
  const { answered: _, ...lists } = tally([{ name: "t", sent, children, posts }], commands);
  return Object.fromEntries(Object.entries(lists).filter(([, cases]) => cases.length > 0));
}

test("the soak counts each kind of fault, and nothing else", () => {
  const all = "Re: m1 m2 m3 (end)";
  expect(tallyOf(["Re: m1 (end)", "Re: m2 m3 child-a (end)"], { children: ["a"], commands: ["1", "2"] })).toEqual({});
  expect(tallyOf(["Re: m1 m3 (end)"], { children: ["a"] })).toEqual({ lost: ["t m2", "t child-a"] });
  expect(tallyOf([all, "Re: m3 (end)", "**success**"], { commands: ["1", "1"] })).toEqual({
    repeated: ["t m3", "t announce", "command 1"],
  });
  expect(tallyOf(["Re: m2 (end)", "Re: m1 m3 (end)"])).toEqual({ outOfOrder: ["t m1"] });
  expect(tallyOf(["Re: m1", all])).toEqual({ unfinished: ["t Re: m1"] });
});

test("a notice that a turn was given up excuses only the gap that it stands in", () => {
  expect(tallyOf([GIVEN_UP, "Re: m2 (end)", "Re: m4 (end)"], { sent: 4 })).toEqual({ told: ["t m1"], lost: ["t m3"] });
});
