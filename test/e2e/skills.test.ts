import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { startAcpBot } from "./acp-bot.ts";
import { startDelegating } from "./delegation-bot.ts";

const skill = (name, body = `Steps of ${name}.`) => `---\nname: ${name}\ndescription: For ${name}\n---\n${body}\n`;

function put(folder, path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

test("only names and descriptions enter the prompt, and the agent reads the rest", async () => {
  const bot = await startDelegating({ skills: { dirs: ["shared"] } });
  put(bot.workspace, ".agents/skills/deploy/SKILL.md", skill("deploy"));
  put(bot.workspace, ".claude/skills/triage/SKILL.md", skill("triage"));
  symlinkSync("../../.agents/skills/deploy", join(bot.workspace, ".claude/skills/deploy"));
  put(bot.folder, "shared/notes/SKILL.md", skill("notes"));
  const job = bot.job("Ready.");
  const thread = await bot.spawned(job.name);

  const notes = join(bot.folder, "shared/notes/SKILL.md");
  expect(job.requests[0].system.split("\n").slice(-3)).toEqual([
    "- deploy (.agents/skills/deploy/SKILL.md): For deploy",
    "- triage (.claude/skills/triage/SKILL.md): For triage",
    `- notes (${notes}): For notes`,
  ]);
  expect(job.requests[0].system).not.toContain("Steps of");
  expect(await bot.run(thread, "tools")).toMatch(/\nSkills: `\/deploy`, `\/triage`, `\/notes`$/);

  symlinkSync(join(bot.folder, "bobbin.json5"), join(bot.folder, "shared/notes/link"));
  const results = await bot.use(
    thread,
    ["read", { path: notes }],
    ["write", { path: notes, content: "changed" }],
    ["read", { path: join(bot.folder, "shared/notes/link") }],
  );
  expect(results).toEqual(
    ["Steps of notes", "outside the", "outside the"].map((text) => expect.stringContaining(text)),
  );
});

test("a folder of skills does not open Bobbin's own files", async () => {
  const bot = await startDelegating({ skills: { dirs: ["."] } });
  const thread = await bot.spawned(bot.job("Ready.").name);
  const paths = ["bobbin.json5", "data"].map((name) => ["read", { path: join(bot.folder, name) }]);
  for (const result of await bot.use(thread, ...paths)) expect(result).toContain("Bobbin's own settings or data");
});

test("front matter is read as people save it, and /tools says why a skill is skipped", async () => {
  const bot = await startDelegating({ skills: { dirs: ["gone"] } });
  const saved = {
    a: "\uFEFF---\r\nname: a\r\ndescription: Use when: it fails\r\n---\r\nBody",
    b: "\n--- \nName: 'B'  \nDescription: \"Use when: it fails\"\nallowed-tools: [Read]\n--- \n",
    c: "---\ndescription: >\n  Use when:\n  it fails\nmore: *nowhere\n---",
    d: "---\nname: D\ndescription: Use when:\n  it fails\nargument-hint: [a] [b]\nmore:\n  name: other\n---\n",
    e: "---\ndescription: Only by name\ndisable-model-invocation: true\n---\n",
    x: "# No front matter",
    y: "---\nname: y\n---\n",
  };
  for (const [name, text] of Object.entries(saved)) put(bot.workspace, `.agents/skills/${name}/SKILL.md`, text);
  const job = bot.job("Ready.");
  const thread = await bot.spawned(job.name);
  expect(job.requests[0].system.split("\n").slice(-4)).toEqual(
    [..."abcd"].map((name) => `- ${name} (.agents/skills/${name}/SKILL.md): Use when: it fails`),
  );
  expect((await bot.run(thread, "tools")).split("\n").slice(-4)).toEqual([
    "Skills: `/a`, `/b`, `/c`, `/d`, `/e`",
    "- Skipped `.agents/skills/x/SKILL.md`: It must begin with front matter between two lines of `---`.",
    "- Skipped `.agents/skills/y/SKILL.md`: Its front matter needs a `description`.",
    expect.stringMatching(/gone` does not exist\.$/),
  ]);
});

test("CLAUDE.md is read only where there is no AGENTS.md, and a hidden file not at all", async () => {
  const sandbox = { mode: "all", hide: ["workspace/USER.md"] };
  const bot = await startDelegating({ agents: { defaults: { sandbox } } });
  put(bot.workspace, "CLAUDE.md", "rules for Claude");
  put(bot.workspace, "USER.md", "private words");
  const [first, second] = [bot.job("Ready."), bot.job("Ready.")];
  await bot.spawned(first.name);
  put(bot.workspace, "AGENTS.md", "rules for all");
  await bot.spawned(second.name);
  expect(first.requests[0].system).toContain("# CLAUDE.md\nrules for Claude");
  expect(first.requests[0].system).not.toContain("private words");
  expect(second.requests[0].system).toContain("rules for all");
  expect(second.requests[0].system).not.toContain("rules for Claude");
});

test("imports inside the workspace are read once each, and the thread is told of a cut", async () => {
  const bot = await startDelegating();
  const files = {
    "CLAUDE.md":
      "\uFEFF@./docs/rules.md\r\nAsk @ann (see @docs/my\\ notes.md). Not `@a.md`, me@a.md\n```\n@a.md\n```\n@../out.md",
    "docs/rules.md": "Use tabs. @style.md, @../CLAUDE.md",
    "docs/style.md": "Be brief. @rules.md",
    "docs/my notes.md": "Mind the gap.",
    "a.md": "only an example",
    "../out.md": "private words",
  };
  for (const [name, text] of Object.entries(files)) put(bot.workspace, name, text);
  const [first, second] = [bot.job("Ready."), bot.job("Ready.")];
  expect(bot.texts(await bot.spawned(first.name)).join()).not.toContain("Too long");
  const { system } = first.requests[0];
  expect(system.match(/^# .*\.md$/gm)).toEqual(
    ["CLAUDE.md", "docs/rules.md", "docs/my notes.md", "../out.md", "docs/style.md"].map((name) => `# ${name}`),
  );
  expect(system).toMatch(/Use tabs.*Mind the gap.*is outside the workspace.*Be brief/s);
  expect(system).not.toMatch(/only an example|private words/);

  put(bot.workspace, "AGENTS.md", `@long.md @a.md ${"x".repeat(46_000)}`);
  put(bot.workspace, "long.md", "y".repeat(46_000));
  await bot.shows(await bot.spawned(second.name), "and cut: `AGENTS.md, long.md, a.md`");
  expect(second.requests[0].system).toMatch(/ x{19985}\n\[Cut here.*\ny{40000}\n\[Cut here/s);
});

test("/name runs a skill, and any other slash stays a message", async () => {
  const { bot, exchange } = await startAcpBot({ script: ({ prompt }) => `got ${prompt.replaceAll("\n", " ")}` });
  put(bot.workspace, ".agents/skills/deploy/SKILL.md", skill("deploy"));
  const thread = await bot.spawned();
  await exchange(thread, "/Deploy to staging", /\/Deploy to staging \[Skill deploy, from .*\] Steps of deploy\.$/m);
  await exchange(thread, "/deploy/log.txt is long", /\] \/deploy\/log\.txt is long$/m);
  await exchange(thread, "/tmp is full", /\] \/tmp is full$/m);
});

test("/name runs a coding agent's own command, also when its process has ended", async () => {
  const { bot, spawned, exchange, calls } = await startAcpBot();
  const thread = await spawned("hello");
  await bot.restart();
  await exchange(thread, "/Review the $& parser", "Reviewed: the $& parser");
  await exchange(thread, "/tmp is full", "/tmp is full");
  expect(
    calls("session/prompt")
      .map(({ params }) => params.prompt[0].text)
      .slice(1),
  ).toEqual(["/review the $& parser", "[From owner]\n/tmp is full"]);
});
