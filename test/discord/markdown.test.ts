import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { code, codeBlock, plain } from "../../src/discord/markdown/escape.ts";
import { draftPages, paginate } from "../../src/discord/markdown/pages.ts";
import { renderMarkdown } from "../../src/discord/markdown/render.ts";
import { MESSAGE_LIMIT, splitMessage } from "../../src/discord/markdown/split.ts";

const FENCE = "```";
const FOOTER = "-# 3s · $0.01";
const FAMILY = "👨‍👩‍👧‍👦";
const ZWSP = "\u200b";

const numbered = (count: number, line: (n: number) => string): string[] =>
  Array.from({ length: count }, (_, n) => line(n));

function expectSendable(messages: string[], limit = MESSAGE_LIMIT): void {
  const faulty = messages.filter(
    (message) =>
      message.length > limit ||
      message.trim() === "" ||
      message.split(FENCE).length % 2 === 0 ||
      /\p{Surrogate}/u.test(message),
  );
  expect(faulty).toEqual([]);
}

describe("splitMessage", () => {
  it.each([
    ["blank text", " \n\t", 20, []],
    ["an exact fit", "12345 7890", 10, ["12345 7890"]],
    ["paragraphs", "one two three\n\nfour\nfive six", 22, ["one two three", "four\nfive six"]],
    ["lines", "one two three\n  four. five six", 22, ["one two three", "  four. five six"]],
    ["sentences", "One two three. Four five six", 22, ["One two three.", "Four five six"]],
    ["words", "one two three four", 15, ["one two three", "four"]],
    ["grapheme clusters", FAMILY.repeat(2), 15, [FAMILY, FAMILY]],
    ["a cluster over the limit", "👍🏽", 3, ["👍", "🏽"]],
    ["an open fence", "```js\nlet a", 99, ["```js\nlet a\n```"]],
    ["a fence within a line", "a ```bb cc dd ee```", 14, ["a", "```\nbb cc\n```", "```\n dd ee\n```"]],
  ])("handles %s", (_name, text, limit, expected) => {
    expect(splitMessage(text, limit)).toEqual(expected);
  });

  it("makes every part of a long block a closed block with its language and indentation", () => {
    const lines = numbered(300, (n) => `    print("line ${n}")`);
    const messages = splitMessage(codeBlock(lines.join("\n"), "python"));
    expectSendable(messages);
    for (const message of messages) expect(message).toMatch(/^```python\n[^`]+\n```$/);
    expect(messages.flatMap((message) => message.split("\n").slice(1, -1))).toEqual(lines);
  });

  it("refuses a limit that nothing fits in", () => {
    expect(() => splitMessage("```a```", 5)).toThrow(RangeError);
  });
});

describe("renderMarkdown", () => {
  it.each([
    ["deep headings", "### a\n#### b **c** ##", "### a\n**b c**"],
    ["rules", "a\n\n* * *\nb", `a\n\n${"─".repeat(16)}\nb`],
    ["tasks", "- [ ] a\n  1. [x] b", "- ☐ a\n  1. ☑ b"],
    ["images", "![a](https://x.test/a.png) ![b](b.png)", "[a](https://x.test/a.png) b (b.png)"],
    ["linked images", "[![ci](https://x.test/i)](https://x.test)", "[ci](https://x.test) ([image](https://x.test/i))"],
    ["tilde fences", "~~~py\na\n~~~", "```py\na\n```"],
    ["nested fences", "````md\n```\n````", `\`\`\`md\n\`${ZWSP}\`${ZWSP}\`\n\`\`\``],
    ["fences in lists", "1. a\n   ```sh\n   b\n     c\n   ```", "1. a\n```sh\nb\n  c\n```"],
    ["fences in quotes", "> ```\n> a\nb", "```\na\n```\nb"],
    ["fences after a lead-in", "Run: ```sh\nls\n```\ndone", "Run:\n```sh\nls\n```\ndone"],
    ["info strings", "```ts a.ts\nb\n```", "`a.ts`\n```ts\nb\n```"],
    ["fences in prose", "type ``` or\n```a b```", "type \\`\\`\\` or\n`a b`"],
    ["narrow tables", "| a | n |\n|---|--:|\n| **日本** | 10 |", "```\na      n\n----  --\n日本  10\n```"],
    ["pipes in cells", "a | b\n-|-\n`x|y` | p\\|q", "```\na    b\n---  ---\nx|y  p|q\n```"],
    ["wide tables", `|a|b|\n|-|-|\n|1|${"x".repeat(50)}|3|`, `- **a**: 1\n  - **b**: ${"x".repeat(50)}\n  - 3`],
  ])("rewrites %s", (_name, source, expected) => {
    expect(renderMarkdown(source)).toBe(expected);
  });

  it.each(["Just **prose**, a | b.", "`![a](b)`", "```md\n#### a\n---\n- [ ] b\n|a|\n|-|\n\n```"])(
    "leaves %j alone",
    (text) => {
      expect(renderMarkdown(text)).toBe(text);
    },
  );
});

describe("paginate", () => {
  it("puts the footer in the last message, outside any fence", () => {
    expect(paginate("```js\na", FOOTER)).toEqual({ pages: [`\`\`\`js\na\n\`\`\`\n${FOOTER}`] });
    expect(paginate(" ", FOOTER)).toEqual({ pages: [FOOTER] });
    expect(paginate(" ")).toEqual({ pages: [] });
  });

  it("makes room for the footer in a full message", () => {
    const { pages } = paginate("word ".repeat(400), FOOTER);
    expectSendable(pages);
    expect(pages[1]).toMatch(/^word.*\n-# 3s/);
  });

  it.each([2_000, 500_000])("attaches an answer of %i lines under its opening", (count) => {
    const answer = `~~~js\n${"let a = 1;\n".repeat(count)}`;
    const { pages, file } = paginate(answer, FOOTER);
    expectSendable(pages);
    expect(pages).toEqual([expect.stringMatching(/^```js\n[^`]+```\n\n.*answer\.md.*\n-# 3s/)]);
    expect(file).toEqual({ name: "answer.md", text: answer });
  });

  it("keeps earlier pages as the answer grows", () => {
    const section = (n: number): string =>
      `#### Step ${n}\n${"Some words. ".repeat(40)}\n\n${codeBlock("  call();\n".repeat(60), "js")}`;
    const answer = numbered(7, section).join("\n\n");
    const final = paginate(answer, FOOTER).pages;
    expect(final.length).toBeGreaterThan(3);
    for (let length = 0; length < answer.length; length += 13) {
      const settled = paginate(answer.slice(0, length)).pages.slice(0, -1);
      expect(settled).toEqual(final.slice(0, settled.length));
    }
  });
});

describe("hostile input", () => {
  it.each([
    ["one word", "x".repeat(1_000_000)],
    ["backticks", "`".repeat(100_000)],
    ["unmatched backtick runs", numbered(600, (n) => `a${"`".repeat(n)}`).join("")],
    ["an info string", `${FENCE}${"x".repeat(100_000)}\na`],
    ["spaces", `${FENCE}\na${" ".repeat(500_000)}b\n${FENCE}\n${" ".repeat(500_000)}c`],
    ["colons", `|${": ".repeat(100_000)}`],
    ["quotes", `${"> ".repeat(100_000)}${FENCE}\na`],
    ["image openings", "![a](".repeat(50_000)],
    ["combining marks", `a${"\u0301".repeat(100_000)}`],
    ["a long header over many rows", `|${"h".repeat(50_000)}|\n|-|\n${"|a|\n".repeat(20_000)}`],
  ])("survives %s", (_name, text) => {
    const rendered = renderMarkdown(text);
    expect(rendered.length).toBeLessThan(3 * text.length);
    expectSendable(splitMessage(text));
    expectSendable(splitMessage(rendered));
    expectSendable(paginate(text, FOOTER).pages);
  });
});

describe("escaping", () => {
  it.each([
    ["a-b v1.2 snake_case https://x.test/a_b_/~c?d=1#e", "a-b v1.2 snake_case https://x.test/a_b_/~c?d=1#e"],
    [" a\n\tb\u202e ", "a b"],
    ["**a** _b_ ||c|| `d` \\", "\\*\\*a\\*\\* \\_b\\_ \\|\\|c\\|\\| \\`d\\` \\\\"],
    ["[a](https://x.test)", "\\[a\\](https://x.test)"],
    ["@everyone https://x.test<@1>", `@${ZWSP}everyone https://x.test<${ZWSP}@1>`],
    ["# a", "\\# a"],
    ["1. a", "1\\. a"],
  ])("makes %j inert", (text, expected) => {
    expect(plain(text)).toBe(expected);
  });

  it("cuts between characters and escapes", () => {
    expect(plain(FAMILY.repeat(3), 20)).toBe(`${FAMILY}…`);
    expect(plain("*".repeat(9), 6)).toBe("\\*\\*…");
    expect(code("abcdefgh", 7)).toBe("`abcd…`");
  });

  it("keeps backticks inside code", () => {
    expect(code("a``b`")).toBe(`\`\` a\`${ZWSP}\`b\` \`\``);
    expect(codeBlock("````", "a\n```")).toMatch(/^```\n(`\u200b){3}`\n```$/);
  });
});

describe("any Markdown", () => {
  const SYNTAX = [
    ...["\n", "\n\n", "\r\n", " ", "    ", ". ", ": ", "`", "``", FENCE, "**", "\\", "|", " | ", "![", "](", ")"],
    ...["\n```\n", "\n```js\n", "\n````\n", "\n~~~\n", "\n  ```", "\n> ", "\n- [x] ", "\n#### ", "\n---\n"],
    ...["\n|a|b|\n|-|-|\n|", "|\n|", FAMILY, "e\u0301", "word ".repeat(60), "x".repeat(700), "line\n".repeat(50)],
  ];
  // Each piece of syntax may be followed by a character found nowhere else, so a loss or a repeat shows.
  const markdown = fc
    .array(fc.tuple(fc.constantFrom(...SYNTAX), fc.boolean()), { maxLength: 150, size: "max" })
    .map((parts) => parts.map(([syntax, mark], n) => syntax + (mark ? String.fromCodePoint(0x4e00 + n) : "")).join(""));
  const marks = (text: string): string[] => text.match(/\p{sc=Han}/gu) ?? [];
  const settings = { seed: 1, numRuns: 200 };

  it("splits at any limit without losing or repeating text", () => {
    fc.assert(
      fc.property(markdown, fc.integer({ min: 30, max: MESSAGE_LIMIT }), (text, limit) => {
        const rendered = renderMarkdown(text);
        const messages = splitMessage(rendered, limit);
        expectSendable(splitMessage(text, limit), limit);
        expectSendable(messages, limit);
        const withoutFences = (part: string): string => part.replace(/```.*|\s/g, "");
        expect(messages.map(withoutFences).join("")).toBe(withoutFences(rendered));
      }),
      settings,
    );
  });

  it("is sendable and complete after every fragment", () => {
    fc.assert(
      fc.property(markdown, fc.array(fc.nat(), { maxLength: 6 }), (text, cuts) => {
        const characters = [...text];
        for (const length of [...cuts.map((cut) => cut % (characters.length + 1)), characters.length]) {
          const prefix = characters.slice(0, length).join("");
          const { pages, file } = paginate(prefix, FOOTER);
          expectSendable([...pages, ...draftPages(prefix)]);
          expect(pages.length).toBeLessThanOrEqual(5);
          expect(pages.at(-1)?.split("\n").at(-1)).toBe(FOOTER);
          if (file) {
            expect(file.text).toBe(prefix);
            continue;
          }
          const shown = pages.join("\n").slice(0, -FOOTER.length);
          const rendered = renderMarkdown(prefix.trimEnd());
          expect(shown.replace(/```.*|\s/g, "")).toBe(rendered.replace(/```.*|\s/g, ""));
          // Only a table repeats text: its headers label each row.
          if (prefix.includes("|-")) expect(new Set(marks(shown))).toEqual(new Set(marks(prefix)));
          else expect(marks(shown)).toEqual(marks(prefix));
        }
      }),
      settings,
    );
  });

  it("is escaped within any bound", () => {
    fc.assert(
      fc.property(markdown, fc.nat(300), (text, max) => {
        for (const line of [plain(text, max), code(text, max)]) {
          expect(line.length).toBeLessThanOrEqual(max);
          expect(line).not.toMatch(/\n|```|\p{Surrogate}/u);
        }
      }),
      settings,
    );
  });
});
