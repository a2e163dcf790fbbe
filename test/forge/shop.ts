import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { labelsOf } from "../shipping/shop.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { makeForge } from "./forges.ts";

/** Obeys the last `[[edit PATH TEXT]]` of its prompt, wherever that came from. */
export function editingModel({ prompt, messages }) {
  const [, path, text] = [...prompt.matchAll(/\[\[edit (\S+) (.*?)\]\]/g)].at(-1) ?? [];
  return path && messages.at(-1).role !== "tool" ? call("write", { path, content: `${text}\n` }) : "Done.";
}

/** Options that give the project the scripted coding agent. */
export const CODING_AGENT = {
  project: { agent: "scripted" },
  config(bot) {
    const home = join(bot.folder, "agent");
    mkdirSync(home, { recursive: true });
    const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home }, state: [home] };
    return { acp: { permissionMode: "approve-all", agents: { scripted } } };
  },
};

/** A bot whose #general is a project on that forge, cloned from its URL with nothing but the token. */
export async function startForgeShop(kind, options = {}) {
  const { project, forge: own, config, start = true, script = editingModel } = options;
  const prompts = [];
  const bot = await startBot({
    start: false,
    script(request) {
      if (request.messages.at(-1).role !== "tool") prompts.push(request.prompt);
      return script(request);
    },
  });
  const forge = await makeForge(kind, bot.folder);
  const shop = {
    source: forge.url,
    channels: [bot.general],
    sandbox: false,
    check: "! grep -r broken --include=*.txt .",
    ...project,
  };
  const configure = (more, rest) =>
    bot.configure({
      projects: { shop: { ...shop, forge: { ...forge.settings, pollSeconds: 1, ...own, ...more } } },
      ...config?.(bot),
      ...rest,
    });
  configure();
  if (start) await bot.start();

  const describeThread = (thread) => [...bot.texts(thread), ...bot.errors()].join("\n---\n");
  /** Waits for the card at the foot of the thread to offer that button, and to hold that text. */
  const card = (thread, label, text = "") =>
    eventually(() => {
      const last = bot.posts(thread).at(-1);
      if (last?.content.includes(text) && labelsOf(last).includes(label)) return last;
      throw new Error(`No card offers ${label} with "${text}":\n${describeThread(thread)}`);
    }, 40_000);
  const shows = (thread, text, times = 1) =>
    eventually(() => {
      const found = bot.posts(thread).filter(({ content }) => content.includes(text))[times - 1];
      if (found) return found;
      throw new Error(`It never showed "${text}":\n${describeThread(thread)}`);
    }, 40_000);
  async function tap(thread, label, message, text) {
    // A click that opens no form and is not refused has no reply to wait for.
    const clicked = bot.owner.click(await card(thread, label, text), label);
    if (message) void bot.owner.submitModal(await clicked, { message });
  }
  async function task(text = "[[edit cart.txt right]]") {
    const { id } = await bot.owner.say(bot.general, `${bot.mention} ${text}`);
    await bot.discord.waitFor(() => bot.discord.threads().some((thread) => thread.id === id), 40_000);
    await card(id, "Open PR");
    return id;
  }
  const pull = async () => (await forge.pulls()).at(-1);
  const head = async () => forge.git("rev-parse", `origin/${(await pull()).branch}`);
  return {
    ...{ bot, forge, prompts, configure, card, shows, tap, task, pull, head },
    count: (thread, text) => bot.texts(thread).filter((each) => each.includes(text)).length,
    worktrees: () => readdirSync(join(bot.dataDir, "worktrees")),
    onBranch: async (path) => forge.git("show", `${await head()}:${path}`),
    /** Starts a task, and opens its pull request. */
    async opened(text) {
      const thread = await task(text);
      await tap(thread, "Open PR", "Mend the total");
      await card(thread, "Merge", "Pull request");
      return thread;
    },
    /** On GitHub: lets time pass until the pull request has been read that many more times. */
    async polls(times, step = SECOND) {
      const reads = () => forge.double.requests.filter(({ route }) => /^GET.*number}$/.test(route)).length;
      const wanted = reads() + times;
      await eventually(() => {
        bot.clock.advance(step);
        return reads() >= wanted;
      }, 40_000);
    },
    /** Fails a job on the branch's tip, with a log that has the scripted model write that file. */
    fail: async (path, text, job = "unit") => forge.report(await head(), job, "failed", `[[edit ${path} ${text}]]`),
    expectTokenKept(thread) {
      const seen = JSON.stringify([bot.logs, bot.texts(thread), bot.model.requests]);
      const { token } = forge.settings;
      for (const form of [token, btoa(`x-access-token:${token}`)]) expect(seen).not.toContain(form);
    },
  };
}
