import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { ASKING, gistOf, shellModel, trailOf } from "../audit/trail.ts";
import { SCRIPTED_AGENT, startAcpBot } from "../e2e/acp-bot.ts";
import { eventually, gate, startBot } from "../support/bot.ts";

const problem = await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH }));
beforeEach(({ skip }) => skip(problem !== undefined, problem));

const reload = async (bot) => expect(await bot.run(bot.general, "admin reload")).toMatch(/^Reloaded. Changed/);

async function serve(text) {
  const server = createServer((_, response) => response.end(text)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

async function startAgents(acp) {
  const started = await startAcpBot();
  const { bot, home } = started;
  mkdirSync(home);
  const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home }, state: [home] };
  async function change(more, sandbox = {}) {
    started.configure({ acp: { ...more, agents: { scripted } }, config: { agents: { defaults: { sandbox } } } });
    await reload(bot);
  }
  await change(acp);
  return { ...started, change };
}

test("a turn that began outside the sandbox still asks once a reload has turned that on", async () => {
  const held = gate();
  const bot = await startBot({ script: (request) => held.opened.then(() => shellModel(request)) });
  const thread = await bot.spawn("$ touch ../first");
  await eventually(() => bot.model.requests.length === 1);
  bot.configure({ agents: { defaults: { sandbox: { mode: "all" } } } });
  await reload(bot);
  held.open();
  await bot.owner.click(await bot.shows(thread, ASKING), "Deny");
  await bot.shows(thread, "Done.");

  bot.owner.say(thread, "$ touch inside ../second");
  await bot.shows(thread, "Done.", 2);
  const made = ["first", "second", "workspace/inside"].map((name) => existsSync(join(bot.folder, name)));
  expect(made).toEqual([false, false, true]);
});

test("a coding agent that a reload confines is not trusted as confined before its next turn, and is from then on", async () => {
  const { bot, home, spawn, exchange, change, called } = await startAgents({});
  const thread = await spawn("[[until go]] [[run git push]]");
  await called("session/prompt");
  await change({ sandbox: true });
  mkdirSync(join(home, "go"));
  await bot.owner.click(await bot.shows(thread, /^✋ <@.*always asks/s), "Deny");
  await bot.shows(thread, "Not allowed");

  await exchange(thread, "[[run touch ../outside; echo over]]", "Ran: over");
  expect(existsSync(join(bot.folder, "outside"))).toBe(false);
  expect((await trailOf(bot)).map(gistOf)).not.toContain("ran | git push | confined");
});

test("a refused host is told once, also across a restart, and an owner's Allow lasts for the workspace", async () => {
  const [host, other] = [await serve("reached"), await serve("other")];
  const { bot, spawned, exchange, change } = await startAgents({ sandbox: true });
  const fetching = (from) => `[[run curl -sf --noproxy '' http://${from}; echo .]]`;
  const thread = await spawned(`[[say apple]] ${fetching(host)}`);
  const card = await bot.shows(thread, `The sandbox refused \`${host}\``);

  await bot.restart();
  await exchange(thread, `${fetching(host)} ${fetching(other)}`, `The sandbox refused \`${other}\``);
  expect(bot.texts(thread).filter((text) => text.includes(`refused \`${host}\``))).toHaveLength(1);

  const ada = bot.discord.addPerson("Ada");
  await bot.run(bot.general, "access add", { who: ada.id });
  expect((await ada.clickForReply(card, "Allow")).content).toContain("Only the bot's owner");
  await bot.owner.click(card, "Allow");
  await bot.shows(thread, `allowed \`${host}\``);
  await exchange(thread, fetching(host), "Ran: reached.");
  await bot.shows(await spawned(fetching(host)), "Ran: reached.");

  const [, id] = /The host .*\n.*?`(\w{8})`/.exec(await bot.run(thread, "rules list"));
  await bot.run(thread, "rules remove", { id });
  await change({ sandbox: true }, { network: [other] });
  await exchange(thread, `[[run for host in ${host} ${other}; do curl -sf http://$host; done; echo !]]`, "Ran: other!");
  await exchange(thread, "[[recall]]", "Recalled: apple");
});
