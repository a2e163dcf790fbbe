import fc from "fast-check";
import { expect, test } from "vitest";
import { ThinkTagFilter } from "../../src/runtimes/native/think-tags.ts";

function filtered(pieces) {
  const filter = new ThinkTagFilter();
  return pieces.map((piece) => filter.push(piece)).join("") + filter.end();
}

test.each([
  ["<think>a</think>\n\nb", "b"],
  [" <THINKING>a `</THINKING>b", " b"],
  ["a<think>b</think>c", "ac"],
  ["Write <think> first.", "Write <think> first."],
  ["`<think>a</think>`", "`<think>a</think>`"],
  ["~~~\n<think>a</think>\n~~~\n<think>b</think>c", "~~~\n<think>a</think>\n~~~\nc"],
  ["````\n```\n<think>a</think>\n````", "````\n```\n<think>a</think>\n````"],
  ["a lone `\n<think>b</think>c", "a lone `\nc"],
  ["1 <", "1 <"],
])("%j shows as %j", (text, shown) => {
  expect(filtered([text])).toBe(shown);
});

test("what shows does not depend on where the stream is cut", () => {
  const token = fc.constantFrom("<think>", "</think>", "<", "`", "```", "~~~", "\n", " ", "a");
  const property = fc.property(fc.array(token, { maxLength: 10 }), (tokens) => {
    const text = tokens.join("");
    expect(filtered([...text]).trimStart()).toBe(filtered([text]).trimStart());
  });
  fc.assert(property, { seed: 12, numRuns: 1000 });
});
