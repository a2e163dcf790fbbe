import { expect, test } from "vitest";
import { commitMessageIn, draftWithoutCommitBlock, withoutCommitBlock } from "../../src/domain/commit-block.ts";

const block = (message) => `<bobbin-commit>${message}</bobbin-commit>`;

test.for([
  [`Done.\n\n${block("\nfix: total\n\nWhy.\n")}`, "Done.", "fix: total\n\nWhy."],
  [`${block("one")}\n${block("two")}\nDone.`, "Done.", "two"],
  [`Done.\n\`\`\`text\n${block("fenced")}\n\`\`\``, "Done.", "fenced"],
  [`\`\`\`\ncode\n\`\`\`\n${block("after code")}`, "```\ncode\n```", "after code"],
  ["Done.\n<bobbin-commit>cut sho", "Done.", undefined],
  [`Done.\n${block(" ")}`, "Done.", undefined],
  [`The tag is ${block("x")}.\n`, `The tag is ${block("x")}.\n`, undefined],
])("the reply %j", ([reply, shown, message]) => {
  expect([withoutCommitBlock(reply), commitMessageIn(reply)]).toEqual([shown, message]);
});

test("no part of a block shows while it streams", () => {
  const reply = `Done.\n${block("fix: total")}`;
  for (let length = 5; length <= reply.length; length++)
    expect(draftWithoutCommitBlock(reply.slice(0, length)).trim()).toBe("Done.");
});
