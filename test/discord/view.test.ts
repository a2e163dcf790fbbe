import fc from "fast-check";
import { expect, test } from "vitest";
import { messageBody } from "../../playground/discord/schemas/message.ts";
import { modal } from "../../playground/discord/schemas/modal.ts";
import { quote } from "../../src/base/text.ts";
import { modalOf } from "../../src/discord/view/form.ts";
import { introText } from "../../src/discord/view/intro.ts";
import { partsOf } from "../../src/discord/view/posts.ts";
import { progressPart } from "../../src/discord/view/progress.ts";
import { questionMessage } from "../../src/discord/view/question.ts";
import { NO_USAGE } from "../../src/domain/usage.ts";

const SETTINGS = { seed: 1, numRuns: 150 };
const KEY = "agent:main:subagent:00000000-0000-4000-8000-000000000000";
const ID = "f".repeat(24);
/** The longest that an id can be. */
const snowflakes = (length, first = 0) => Array.from({ length }, (_, n) => String(10n ** 19n + BigInt(first + n)));
const [PROMPTER] = snowflakes(1, 120);
const BY = { id: PROMPTER, name: "ada" };

/** Runs of what escaping or defusing makes longer, at the lengths where limits lie. */
const words = fc
  .tuple(
    fc.constantFrom("a", "`", "*", "<a", "@everyone", " ", "\n", "😀", "\u202e", "a b"),
    fc.constantFrom(0, 1, 45, 101, 600, 1200, 5000),
  )
  .map(([piece, times]) => piece.repeat(times));
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const choice = fc.record({ value: words, label: words, description: optional(words) });
const field = fc.record({
  id: fc.constant("id"),
  label: words,
  description: optional(words),
  required: fc.boolean(),
  multiple: fc.boolean(),
  choices: optional(fc.array(choice, { minLength: 1, maxLength: 25, size: "max" })),
});
const form = fc.record({
  kind: fc.constant("form"),
  message: words,
  fields: fc.array(field, { minLength: 1, maxLength: 5 }),
});
const approval = fc.record({
  kind: fc.constant("approval"),
  title: words,
  detail: words,
  language: fc.constantFrom("sh", "diff"),
  offersSession: fc.boolean(),
});

const askedOf = (question, asker?) => ({ id: ID, sessionKey: KEY, promptedBy: PROMPTER, asker, question });
const NOBODY = { users: [], roles: [] };

function expectAccepted({ content, components, ping }) {
  expect(content.length).toBeLessThanOrEqual(2000);
  messageBody.parse({ content, components, allowed_mentions: ping });
}

test("any approval or form, for any number of approvers, is one message that Discord takes", () => {
  const many = fc.constantFrom(0, 1, 150);
  fc.assert(
    fc.property(
      fc.oneof(approval, form),
      optional(words),
      many,
      many,
      words,
      (question, asker, users, roles, typed) => {
        const approvers = { users: snowflakes(users), roles: snowflakes(roles, 500) };
        const submit = { decision: "submit", by: BY, values: { id: [typed] } };
        for (const answer of [undefined, submit, { decision: "session", by: BY }, { decision: "lapsed" }]) {
          if (answer !== submit || question.kind === "form")
            expectAccepted(questionMessage(askedOf(question, asker), answer, approvers));
        }
        if (question.kind === "form") modal.parse(modalOf(ID, question));
      },
    ),
    SETTINGS,
  );
});

test("of many approvers, the prompter and the roles are pinged first, and the heading stays short", () => {
  const question = { kind: "approval", title: "Run a command", detail: "ls", language: "sh", offersSession: true };
  const roles = snowflakes(2, 500);
  const { content, ping } = questionMessage(askedOf(question), undefined, { users: snowflakes(150), roles });
  expect(ping).toEqual({ users: [PROMPTER, ...snowflakes(17)], roles });
  expect(content).toMatch(/^✋ (<@\d+> ){3}\*\*Run a command\*\*\n```sh\nls\n```\n-# Also asked:( <@&?\d+>){17}$/);
});

test("a form whose words Discord would cut brings them along as a file", () => {
  const description = "It keeps the old table until the move is checked. ".repeat(30);
  const formOf = (choices) => ({ kind: "form", message: "How?", fields: [{ id: "a", label: "Way", choices }] });
  const filesOf = (question) => questionMessage(askedOf(question), undefined, NOBODY).files;
  expect(filesOf(formOf([{ value: "c", label: "Copy" }]))).toBeUndefined();
  const [file] = filesOf(formOf([{ value: "c", label: "Copy", description }]));
  expect(String(file.data)).toBe(`How?\n\nWay\n- Copy: ${description}`);
});

test("any intro, progress message or announce fits, and a button's message has room for the click's note", () => {
  const step = fc.record({ text: words, status: fc.constantFrom("pending", "completed") });
  fc.assert(
    fc.property(words, words, fc.array(step, { maxLength: 50 }), fc.boolean(), (name, text, plan, offers) => {
      const facts = ["Agent", "Model", "Folder"].map((label) => [label, quote(text)]);
      expectAccepted({ content: introText({ name, task: text, facts }) });

      const tools = Array(4).fill({ title: text, status: "running" });
      const view = { turnId: ID, sessionKey: KEY, guest: name, state: "working", elapsedMs: 1e9, plan, tools };
      progressPart(view).messages.forEach(expectAccepted);

      const run = { sessionKey: KEY, source: "subagent", title: name, usage: NO_USAGE };
      const offer = offers ? "continue" : undefined;
      for (const result of [text, "a".repeat(1850)]) {
        const outcome = { status: "error", reason: quote(name), result, endedAt: 0, offer };
        const body = { kind: "announce", run, outcome, withResult: true, ping: PROMPTER };
        for (const message of partsOf({ id: ID, body }, () => NOBODY)[0].messages) {
          const note = message.components ? `\n-# Continued by <@${PROMPTER}>` : "";
          expectAccepted({ ...message, content: message.content + note });
        }
      }
    }),
    SETTINGS,
  );
});

test("a wordless turn closes with a line only if a person started it", () => {
  const linesOf = (startedBy) => {
    const ending = { status: "success" };
    const body = { kind: "turn-end", text: "", ending, elapsedMs: 2000, usage: NO_USAGE, closes: true, startedBy };
    const parts = partsOf({ id: ID, body }, () => NOBODY).filter(({ onlyIfShown }) => !onlyIfShown);
    return parts.flatMap(({ messages }) => messages.map(({ content }) => content));
  };
  expect(linesOf(PROMPTER)).toEqual(["-# Done · 2s · $0.00"]);
  expect(linesOf(undefined)).toEqual([]);
});

test("a long plan shows the steps around the current one, and its end once all are done", () => {
  const shownAt = (done) => {
    const plan = Array.from({ length: 20 }, (_, n) => ({ text: `s${n}`, status: n < done ? "completed" : "pending" }));
    const [{ content }] = progressPart({
      turnId: ID,
      sessionKey: KEY,
      state: "working",
      elapsedMs: 0,
      plan,
      tools: [],
    }).messages;
    return content.match(/s\d+|\d+ more steps/g).join(" ");
  };
  expect(shownAt(10)).toBe("s8 s9 s10 s11 s12 s13 s14 s15 12 more steps");
  expect(shownAt(20)).toBe("s12 s13 s14 s15 s16 s17 s18 s19 12 more steps");
});
