import fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "../../src/runtimes/native/projection.ts";
import { cutResult } from "../../src/runtimes/native/result-cap.ts";

const SEEDED = { seed: 9, numRuns: 500 };
const text = (maxLength) =>
  fc.string({ unit: fc.constantFrom("a", "\n", "é", "語", "🧵", "𝄞"), maxLength, size: "max" });

test("a cut result never exceeds its cap or splits a character", () => {
  const file = fc.option(fc.constant(".openclaw/results/1.txt"), { nil: undefined });
  const property = fc.property(text(400), fc.integer({ min: 1, max: 300 }), file, (whole, cap, wholeAt) => {
    const cut = cutResult(whole, cap, wholeAt);
    expect(cut.length).toBeLessThanOrEqual(cap);
    expect(cut).not.toMatch(/\p{Surrogate}/u);
    expect(cut === whole).toBe(whole.length <= cap);

    const [, start, dropped, end] = /^(.*)\n\[… (\d+) characters truncated.* …\]\n(.*)$/s.exec(cut) ?? [];
    if (dropped) expect(start + whole.slice(start.length, start.length + Number(dropped)) + end).toBe(whole);
    else expect(whole.length <= cap || cap < 100).toBe(true);
  });
  fc.assert(property, SEEDED);
});

const prompt = text(20).map((words) => [{ kind: "prompt", messages: [{ text: words, images: [] }] }]);
const words = fc.record({ type: fc.constantFrom("text", "reasoning"), text: text(10) });
/** A reply and the results of its calls, of which a stop may have left out the last. */
const reply = fc
  .tuple(
    fc.array(words, { maxLength: 2 }),
    fc.array(text(200), { maxLength: 4 }),
    fc.nat(1),
    fc.constantFrom("a/m", "b/m"),
  )
  .map(([parts, results, unanswered, model]) => {
    const ids = Array.from({ length: results.length + unanswered }, (_, index) => `call.${index}`);
    const calls = ids.map((id) => ({ type: "tool-call", id, name: "read", input: {} }));
    return [
      { kind: "assistant", model, parts: [...parts, ...calls] },
      ...results.map((result, index) => ({
        kind: "tool-result",
        text: result,
        failed: index === 2,
        details: "DETAILS",
      })),
    ];
  });
/** The model is only ever asked between two of these steps. */
const steps = fc.array(fc.oneof(prompt, reply), { maxLength: 8 }).map((list) => list.flat());

test("a longer transcript never changes the earlier prompt", () => {
  const history = fc.tuple(steps, fc.subarray([{ kind: "tool-results-capped" }]), steps).map((parts) => parts.flat());
  const summaries = fc.option(text(10), { nil: undefined });
  const caps = fc.integer({ min: 1, max: 150 });
  const property = fc.property(history, steps, summaries, caps, (earlier, later, summary, cap) => {
    const lens = { model: "a/m", cap, images: new Map() };
    const before = project({ summary, entries: earlier }, lens);
    const after = project({ summary, entries: [...earlier, ...later] }, lens);
    expect(JSON.stringify(after.slice(0, before.length))).toBe(JSON.stringify(before));

    const idsOf = (type) =>
      after.flatMap(({ content }) => content.flatMap((part) => (part.type === type ? part.toolCallId : [])));
    expect(idsOf("tool-result")).toEqual(idsOf("tool-call"));
    expect(JSON.stringify(after)).not.toContain("DETAILS");
  });
  fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test("a request holds only the latest images of tools, and says which the model does not see", () => {
  const look = (_, id) => [
    { kind: "assistant", parts: [{ type: "tool-call", id: `c${id}`, name: "read", input: {} }] },
    { kind: "tool-result", text: "An image.", images: [{ blobId: `${id}` }] },
  ];
  function requestOf(amount, chars, more = []) {
    const loaded = (_, id) => [`${id}`, { mediaType: "image/png", base64: `${id}`.padEnd(chars) }];
    const lens = { model: "a/m", cap: 100, images: new Map(Array.from({ length: amount }, loaded)) };
    const entries = [...Array.from({ length: amount }, look).flat(), ...more];
    const parts = project({ entries }, lens).flatMap(({ content }) => content);
    return {
      seen: parts.flatMap(({ type, data }) => (type === "file" ? Number.parseInt(data.data, 10) : [])),
      results: parts.flatMap(({ output }) => output?.value ?? []),
    };
  }
  expect(requestOf(16, 9).seen).toHaveLength(16);
  expect(requestOf(18, 9).seen).toEqual([9, 10, 11, 12, 13, 14, 15, 16, 17]);
  const large = requestOf(3, 5_000_000);
  expect(large.seen).toEqual([2]);
  expect(large.results.map((result) => result.includes("was dropped"))).toEqual([true, true, false]);
  expect(requestOf(1, 9, [{ kind: "no-images" }])).toEqual({
    seen: [],
    results: ["An image.\n[You cannot see its image: this model did not take it.]"],
  });
});
