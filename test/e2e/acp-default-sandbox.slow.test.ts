import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { FOOTPRINTS } from "../../src/runtimes/acp/confinement/footprints.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { startWatched } from "../reliability/helpers.ts";
import { call, echo, eventually, startBot } from "../support/bot.ts";
import { SCRIPTED_AGENT } from "./acp-bot.ts";

const problem = await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH }));
beforeEach(({ skip }) => skip(problem !== undefined, problem));

const ASKING = /^✋ <@/;
const ACP = { command: "acp spawn" };

/** The scripted agent stands in for claude, and keeps its conversations where claude does. */
async function startClaude(options = {}) {
  const bot = await startWatched({ start: false, ...options });
  const ada = bot.discord.addPerson("ada");
  const history = join(bot.folder, ".claude/projects");
  mkdirSync(history, { recursive: true });
  const command = join(bot.folder, "bin/agent");
  mkdirSync(join(bot.folder, "bin"));
  const script = `#!/bin/sh\nSCRIPTED_HOME=$HOME/.claude/projects exec "$1" "$2"\n`;
  writeFileSync(command, script, { mode: 0o755 });
  const claude = { command, args: [process.execPath, SCRIPTED_AGENT] };
  const configure = (sandbox) =>
    bot.configure({
      acp: { sandbox, defaultAgent: "claude", agents: { claude } },
      agents: { defaults: { subagents: { maxSpawnDepth: 2 } } },
      channels: { discord: { allowFrom: [ada.id] } },
    });
  configure(undefined);
  return { bot, ada, history, configure };
}

test("by default an agent cannot read Bobbin's .env, and it and its sub-agents still ask", async () => {
  const script = (request) =>
    request.messages.at(-1).role === "tool" ? request.messages.at(-1).text : call("exec", { command: "cat ../.env" });
  const { bot } = await startClaude({ script });
  writeFileSync(join(bot.folder, ".env"), "NOTE=planted\n");
  await bot.start();
  const thread = await bot.spawn(`[[run cat ${bot.folder}/.env; echo over]] [[run git push]]`, {}, ACP);
  await bot.owner.click(await bot.shows(thread, ASKING), "Allow for this session");
  await bot.shows(thread, /Ran: .*over/s);
  await bot.owner.click(await bot.shows(thread, /^✋ <@.*always asks/s), "Deny");
  await bot.shows(thread, "**success**");
  expect(bot.texts(thread)[0]).toContain(", sandboxed");

  bot.owner.say(thread, '[[call sessions_spawn {"task":"peek"}]]');
  await bot.owner.click(await bot.shows(thread, /^✋ <@.*cat \.\.\/\.env/s), "Allow once");
  await eventually(() => bot.model.requests.at(-1).raw.includes("No such file"));
  expect(JSON.stringify([bot.texts(thread), bot.model.requests])).not.toContain("planted");
});

test("a host that an agent asks for by itself is refused without a card, until a command wants it", async () => {
  const updates = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
  await once(updates, "listening");
  const host = `127.0.0.1:${updates.address().port}`;
  const { optionalHosts } = FOOTPRINTS.get("claude");
  optionalHosts.push(host);
  onTestFinished(() => void [optionalHosts.pop(), updates.close()]);
  const { bot } = await startClaude();
  const ask = `curl -fsm 5 --noproxy '' http://${host}`;
  const agent = join(bot.folder, "bin/agent");
  writeFileSync(agent, readFileSync(agent, "utf8").replace("\n", `\n${ask}; echo $? > at-start\n`));
  await bot.start();
  const thread = await bot.spawned("[[say apple]]", {}, ACP);
  expect(bot.texts(thread).join()).not.toContain("refused");

  bot.owner.say(thread, `[[run cat at-start; ${ask}]]`);
  await bot.owner.click(await bot.shows(thread, ASKING), "Allow once");
  // curl's code for the proxy's refusal.
  await bot.shows(thread, /Ran: .*22/s);
  await bot.shows(thread, `The sandbox refused \`${host}\``);
});

test("where the sandbox cannot start, an owner's tap lets agents run until it can", async () => {
  const { bot, ada } = await startClaude();
  const broken = join(bot.folder, "bin/bwrap");
  writeFileSync(broken, "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", { mode: 0o755 });
  bot.env.PATH = `${join(bot.folder, "bin")}:${bot.env.PATH}`;
  await bot.start();
  expect(await bot.run(bot.general, "acp spawn", { task: "[[say apple]]" })).toContain("Nothing was started");
  const offer = await bot.shows(bot.general, /sandbox cannot start.*Run unconfined/s);
  expect((await ada.clickForReply(offer, "Run unconfined")).content).toMatch(/^Only/);
  expect(bot.discord.threads()).toEqual([]);
  await bot.owner.click(offer, "Run unconfined");
  const { id: thread } = await bot.discord.waitFor(() => bot.discord.threads()[0]);
  await bot.shows(thread, "**success**");
  expect(bot.discord.threads()).toHaveLength(1);
  expect(bot.texts(thread).join()).toMatch(/, no sandbox.*runs unconfined.*sandbox cannot start/s);
  expect(await bot.run(bot.general, "acp doctor", { agent: "claude" })).toContain("opened a session");

  expect(await bot.run(bot.general, "rules list")).toContain(`**Run unconfined** in \`${bot.workspace}\``);

  rmSync(broken);
  await bot.restart();
  expect(bot.texts(await bot.spawned("[[say pear]]", {}, ACP))[0]).toContain(", sandboxed");
  expect(await bot.run(bot.general, "rules list")).not.toContain("unconfined");
});

test("a stored conversation goes on unconfined and says so, and a resumed one is copied alone", async () => {
  const { bot, ada, history, configure } = await startClaude();
  configure(false);
  await bot.start();
  const old = await bot.spawned("[[say apple]]", {}, ACP);
  await bot.idle();
  await bot.database.sql("UPDATE sessions SET value = json_remove(value, '$.value.acp.isConfined')");
  await bot.database.sql("UPDATE meta SET value = json_set(value, '$.value', 2) WHERE key LIKE '%format'");
  configure(undefined);
  await bot.restart();
  for (const nth of [1, 2]) {
    bot.owner.say(old, "[[recall]]");
    await bot.shows(old, "Recalled: apple", nth);
  }
  expect(bot.texts(old).filter((text) => text.includes("runs unconfined"))).toHaveLength(1);
  await bot.run(old, "session reset");
  expect(await bot.run(old, "session status")).toContain(", sandboxed");

  const resume = "11111111-2222-3333-4444-555555555555";
  const outside = { sessionId: resume, cwd: bot.workspace, title: "At my desk", said: ["fig"] };
  writeFileSync(join(history, "sessions", resume), JSON.stringify(outside));
  expect(await bot.run(bot.general, "acp sessions")).toContain(resume);
  expect((await ada.command(bot.general, "acp sessions")).content).not.toContain(resume);
  expect((await ada.command(bot.general, "acp spawn", { resume })).content).toContain("Only");
  const thread = await bot.spawned("[[say pear]] [[recall]]", { resume }, ACP);
  expect(bot.texts(thread).join()).toMatch(/, sandboxed.*Recalled: fig, pear/s);
  const copies = execFileSync("find", [bot.dataDir, "-path", "*/projects/sessions/*"], { encoding: "utf8" });
  expect(copies.trim().split("\n")).toEqual([expect.stringContaining(resume)]);
  await bot.run(thread, "acp close");

  await bot.shows(await bot.spawn("[[recall]]", { resume }, ACP), "Recalled: fig, pear");

  const hers = await bot.spawned("[[say plum]]", {}, { ...ACP, by: ada });
  await ada.command(hers, "acp close");
  const [, own] = /`([\da-f-]{36})` · .*plum/.exec((await ada.command(bot.general, "acp sessions")).content);
  await bot.shows(await bot.spawn("[[recall]]", { resume: own }, { ...ACP, by: ada }), "Recalled: plum");
});

test("web_fetch in a confined session with no network asks, for each host that is not listed", async () => {
  const script = (request) => {
    const [url] = /http:\S+/.exec(request.prompt);
    return request.messages.at(-1).role === "tool" ? echo(request) : call("web_fetch", { url });
  };
  const bot = await startBot({ script, config: { agents: { defaults: { sandbox: { mode: "all" } } } } });
  const url = `${bot.model.baseUrl}/?notes`;
  const thread = await bot.spawn(url);
  const question = await bot.shows(thread, ASKING);
  expect(question.content).toContain(url);
  await bot.owner.click(question, "Deny");
  await bot.shows(thread, "**success**");
  expect(bot.model.requests.at(-1).messages.at(-1).text).toContain("denied this");

  bot.configure({ agents: { defaults: { sandbox: { mode: "all", network: [new URL(url).host] } } } });
  await bot.restart();
  await bot.spawned(url);
  expect(bot.model.requests.at(-1).messages.at(-1).text).toContain("not a public address");
});
