import { expect, test, vi } from "vitest";
import { MENDED_LINE, SPLIT_CASE } from "../../playground/demo/sample-project.ts";
import { demoScript } from "../../playground/demo/script.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: async () => undefined }));

/** Plays the script to its answer. Every call succeeds, and a yield gets three reports. */
async function play(...written) {
  const messages = [{ role: "user", text: written.map((text) => `[From owner]\n${text}`).join("\n\n") }];
  const called = [];
  for (;;) {
    const { calls, text } = await demoScript({ messages, tools: ["sessions_spawn"] });
    let answer = "";
    for await (const word of text ?? []) answer += word;
    if (!calls) return { called, answer };
    for (const { name } of calls) {
      called.push(name);
      messages.push({ role: "tool", text: name === "sessions_spawn" ? "accepted" : `ok ${name}` });
      if (name === "sessions_yield") messages.push({ role: "user", text: "[Announce]\nResult:\nfine\n".repeat(3) });
    }
  }
}

test("the script names and answers each of several messages", async () => {
  const { called, answer } = await play("review it", "hello", "run the tests", "anyone?", "explain it");
  expect(called).toEqual(["exec", "read", "read", ...Array(3).fill("sessions_spawn"), "sessions_yield"]);
  expect(answer.split("**You wrote** ").slice(1)).toEqual([
    expect.stringMatching(/^`hello`, `anyone\?`\nI am a \*\*scripted model/),
    expect.stringMatching(/^`run the tests`\nAll tests pass.*ok exec/s),
    expect.stringMatching(/^`explain it`\n\*\*tally\*\*.*ok read/s),
    expect.stringMatching(/^`review it`\n### Review\n- fine/),
  ]);
  expect((await play("hello")).answer).toMatch(/^I am a/);
});

test.each([
  [`+${MENDED_LINE}`, "[low] README.md"],
  [`-${SPLIT_CASE}`, "[high] test/split.js"],
  ["+Math.ceil", "[high] split.js"],
])("the script reviews a change by its diff: %s", async (diff, finding) => {
  const brief = `[Subagent Task]\nReview another agent's change.\n[From a]\nfix\n[From a]\ntest\n${diff}`;
  const { text } = await demoScript({ messages: [{ role: "user", text: brief }], tools: [] });
  let answer = "";
  for await (const word of text) answer += word;
  expect(answer).toContain(finding);
});
