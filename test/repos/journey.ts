import { join } from "node:path";
import { expect, onTestFailed } from "vitest";
import { QUIET_MS } from "../../src/tasks/evidence.ts";
import { Developer } from "./developer.ts";
import type { Repository } from "./repositories.ts";

const PATIENCE = 4 * 60_000;
const SETBACK = /\*\*error\*\*|✋|❌|⚠️|failed|Not merged|No pictures|No page changed/;

/** Waits for the bot's message that fits, and fails at once on one that reports a setback. */
async function shows(bot, channel: string, wanted: RegExp) {
  const fitting = (pattern: RegExp) =>
    bot.discord.channel(channel) && bot.posts(channel).find(({ content }) => pattern.test(content));
  const message = await bot.discord.waitFor(() => fitting(SETBACK) ?? fitting(wanted), PATIENCE);
  expect(message.content).not.toMatch(SETBACK);
  return message;
}

/** `/project add`, and Use these, whose trial on the base must pass. */
export async function addProject(bot, { proposal }: Repository, checkout: string): Promise<void> {
  const added = await bot.owner.command(bot.general, "project add", { source: checkout, name: "shop" });
  expect(added.content).toMatch(proposal);
  await bot.owner.click(added.message, "Use these");
  expect((await shows(bot, bot.general, /is ready/)).content).toContain("Check passed");
}

/** Mentions the bot, waits for a green card, and merges. */
export async function mergeTask(bot, task: string, preview?: string): Promise<void> {
  const { id: thread } = await bot.owner.say(bot.general, `${bot.mention} ${task}`);
  const print = (): void => console.log(bot.texts(thread).join("\n---\n"), bot.model.requests.at(-1)?.last.text);
  onTestFailed(print);
  await shows(bot, thread, /sandboxed/);
  const card = await shows(bot, thread, /Ready to merge.*Check passed/s);
  if (preview) {
    bot.clock.advance(QUIET_MS);
    const { content, attachments } = await shows(bot, thread, /🖼️/);
    expect(content).toContain(preview);
    expect(attachments.map(({ filename }) => filename)).toEqual(["1-home-before-after.png"]);
  }
  await bot.owner.submitModal(await bot.owner.click(card, "Merge"), { message: "Change it" });
  await shows(bot, thread, /\*\*Merged\*\*/);
  if (process.env.BOBBIN_SHOW_THREAD) print();
}

/** Takes a repository from nothing to a merged commit that a colleague's fresh clone passes. */
export async function shipChange(bot, repository: Repository, task: string, registry?: string): Promise<void> {
  expect(process.getuid(), "Use `npm run test:repos`, which runs as an ordinary user.").not.toBe(0);
  const owner = new Developer(bot.folder, registry);
  const { checkout, remote } = await owner.create(repository);
  const checkoutState = (): Promise<string> =>
    owner.run(checkout, "git status --porcelain; git config --local --list; cksum .git/hooks/*");
  const before = await checkoutState();

  bot.env = { ...owner.env, ...bot.env };
  await bot.start();
  await addProject(bot, repository, checkout);
  await mergeTask(bot, task, repository.preview);
  expect(await checkoutState()).toBe(before);

  const colleague = new Developer(join(bot.folder, "colleague"), registry);
  const clone = await colleague.cloneAndVerify(repository, remote);
  await colleague.run(clone, repository.proof);
  expect(await colleague.run(clone, "git log --format=%s")).toBe("Change it\nBegin");
  expect((await colleague.run(clone, "git diff --name-only HEAD~")).split("\n")).toEqual(repository.changed);
  expect(await colleague.run(clone, "git status --porcelain")).toBe("");
}
