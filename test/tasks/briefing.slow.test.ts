import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startShop } from "../shipping/shop.ts";
import { call, eventually } from "../support/bot.ts";
import { writeFiles } from "../support/repository.ts";

const HEADING = "[Briefing from Bobbin]";
const FILES = { "cart.txt": "total\n", "AGENTS.md": "Prices are in cents. @style.md\n", "style.md": "Use tabs.\n" };

/** Obeys one `[[edit]]` or `[[call]]`, and then `[[say]]`, as the scripted agent does. */
function model({ prompt, last, messages, tools }) {
  if (tools.length === 0) return "A summary.";
  if (prompt.includes("[[overflow]]") && !messages[0].text.includes("A summary.") && last.role !== "tool")
    return { error: { status: 400, message: "This model's maximum context length is 128000 tokens." } };
  const [, path, text] = /\[\[edit (\S+) (.*?)\]\]/.exec(prompt) ?? [];
  const [, tool, input] = /\[\[call (\S+) (.*?)\]\]/.exec(prompt) ?? [];
  if (last.role !== "tool" && path) return call("write", { path, content: `${text}\n` });
  if (last.role !== "tool" && tool) return call(tool, JSON.parse(input));
  return /\[\[say (.*?)\]\]/.exec(prompt)?.[1].replaceAll("\\n", "\n") ?? "Done.";
}

async function start(options) {
  const shop = await startShop({ script: model, files: FILES, ...options });
  const { bot } = shop;
  let count = 0;
  return {
    ...shop,
    /** Says something that changes no file, and waits for the answer. */
    async chat(thread, text = "") {
      const answer = `Answer ${++count}.`;
      bot.owner.say(thread, `${text}[[say ${answer}]]`);
      await bot.shows(thread, new RegExp(`${answer}\n-# `));
    },
    offered: async (card) => (await bot.owner.click(card, "Merge")).modal.components[0].component.value,
  };
}

const describing = (message) => `[[say \\nMended.\\n<bobbin-commit>${message}</bobbin-commit>]]`;

test.for(["native", "acp"])("%s: the agent's commit message follows the files", async (runtime) => {
  const shop = await start({ runtime });
  const { bot, mergeable, offered } = shop;
  const thread = await shop.startTask("why is the total wrong?");
  await bot.shows(thread, "No changes");
  const say = (text) => mergeable(thread, bot.owner.say(thread, text).id);
  const after = async (command) => {
    const last = bot.posts(thread).at(-1);
    await bot.run(thread, command);
    return mergeable(thread, last.id);
  };

  expect(await offered(await say("ok next [[edit cart.txt one]]"))).toBe("Why is the total wrong?");
  const described = await say(`[[edit cart.txt two]]${describing("fix: total\u0007 \\n\\nFixes #7")}`);
  const message = "fix: total\n\nFixes issue #7";
  expect(await offered(described)).toBe(message);
  expect(bot.texts(thread).join("\n")).toContain("Mended.");
  expect(bot.texts(thread).join("\n")).not.toMatch(/bobbin-commit|fix: total/);

  await bot.restart();
  expect(await offered(described)).toBe(message);
  expect(await offered(await say("and this\n[[edit tax.txt three]]"))).toBe("Why is the total wrong?");
  expect(await offered(await after("undo"))).toBe(message);

  shop.pushElsewhere({ "other.txt": "other\n" }, "Elsewhere");
  await shop.tapMerge(await mergeable(thread), message);
  await bot.shows(thread, "**Merged**");
  expect(shop.subjects()[0]).toBe("fix: total");
  await shop.chat(thread, "thanks ");
  await say("add a tip\n[[edit tip.txt one]]");
  expect(await offered(await say("bigger [[edit tip.txt two]]"))).toBe("Add a tip");
});

test("a native agent's briefing is true, and changes only with its conversation", async () => {
  const project = { sandbox: true, setup: "true", check: "test -e cart.txt", network: ["registries", "a.example"] };
  const files = { ...FILES, "MEMORY.md": "A hidden note", "api/AGENTS.md": "Version each route.", "api/v1/a.txt": "a" };
  const { bot, chat, task, worktrees } = await start({ project, files });
  const { thread } = await task("cart.txt", "right");
  const [{ system }] = bot.model.requests;
  expect(system).toMatch(/project `shop`.*from `main`.*`true`, has run.*check `test -e cart.txt`/s);
  expect(system).toMatch(/in a sandbox.*package registries, `a.example`\..*Bobbin commits.*- `Begin`.*in cents/s);
  expect(system).toMatch(/Read before.*test that fails without.*never weaken.*Ask when.*write it in AGENTS\.md/s);
  expect(system).not.toMatch(/hidden note|Version each/);

  const resultOf = async (tool, input) => {
    await chat(thread, `[[call ${tool} ${JSON.stringify(input)}]]`);
    return bot.model.requests.at(-1).last.text;
  };
  expect(await resultOf("read", { path: "api/v1/a.txt" })).toMatch(/^a\n.*# api\/AGENTS.md\nVersion each route.$/s);
  writeFiles(bot.folder, { "outside/AGENTS.md": "Words from outside" });
  writeFiles(worktrees()[0], { "big/AGENTS.md": "x".repeat(100_000), "node_modules/p/AGENTS.md": "A stranger's" });
  symlinkSync(join(bot.folder, "outside"), join(worktrees()[0], "out"));
  const listed = await resultOf("exec", { command: "true out node_modules/p && cd big" });
  expect(listed).toMatch(/x{10000}\n\[Cut here/);
  expect(listed.length).toBeLessThan(20_000);
  expect(listed).not.toMatch(/Words from outside|stranger/);

  const file = join(bot.folder, "bobbin.json5");
  writeFiles(bot.folder, { "bobbin.json5": readFileSync(file, "utf8").replace("test -e", "test -f") });
  await bot.restart();
  expect(await resultOf("read", { path: "api/v1/a.txt" })).not.toContain("Version each");
  expect(new Set(bot.model.requests.map((request) => request.system)).size).toBe(1);

  await bot.run(thread, "session reset");
  expect(await resultOf("read", { path: "api" })).toContain("Version each");
  expect(bot.model.requests.at(-1).system).toContain("check `test -f cart.txt`");

  await chat(thread, "[[overflow]]");
  const compacted = bot.model.requests.at(-1);
  expect(compacted.messages[0].text).toContain("A summary.");
  expect(compacted.system).toContain(HEADING);
});

test("a coding agent is briefed once for each context, with AGENTS.md", async () => {
  const files = { ...FILES, "style.md": `Use tabs.\n${"x".repeat(46_000)}` };
  const { bot, chat, task } = await start({ runtime: "acp", files });
  const log = join(bot.folder, "agent/calls.jsonl");
  const prompts = () =>
    (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : [])
      .map((line) => JSON.parse(line))
      .flatMap(({ method, params }) => (method === "session/prompt" ? [params.prompt] : []));
  const isBriefedWith = async (text) => {
    await chat(thread, text);
    return prompts().at(-1)[1]?.text.startsWith(HEADING) ?? false;
  };
  const { thread } = await task("cart.txt", "right");
  const [[, { text }]] = prompts();
  expect(text).toMatch(/no check.*no sandbox.*# AGENTS.md\nPrices are in cents.*Use tabs/s);
  expect(text).not.toContain("set-up");
  const cuts = () => bot.texts(thread).filter((said) => said.includes("and cut: `style.md`"));
  expect(cuts()).toHaveLength(1);

  await bot.restart();
  expect(await isBriefedWith("[[context 90000]][[context 9000]]")).toBe(false);
  expect(await isBriefedWith()).toBe(true);
  expect(await isBriefedWith()).toBe(false);
  expect(cuts()).toHaveLength(1);
  await bot.run(thread, "session reset");
  expect(await isBriefedWith()).toBe(true);

  const asked = prompts().length;
  bot.owner.say(thread, "[[hang]]");
  await eventually(() => prompts().length > asked);
  await bot.restart();
  await bot.shows(thread, "interrupted");
  expect(await isBriefedWith()).toBe(true);
});
