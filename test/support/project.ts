import { startBot } from "./bot.ts";
import { makeRepository } from "./repository.ts";

/** A bot whose #general is the project `shop`. `project` is merged over its entry, and the rest goes to `startBot`. */
export async function startProject({ project = {}, files, hasRemote, config = {}, ...options } = {}) {
  const bot = await startBot({ ...options, start: false });
  const repository = makeRepository(bot.folder, { files, hasRemote });
  const own = typeof project === "function" ? project(bot, repository) : project;
  const shop = { source: repository.checkout, channels: [bot.general], ...own };
  bot.configure({ projects: { shop }, ...(typeof config === "function" ? config(bot) : config) });
  if (options.start !== false) await bot.start();
  /** Mentions the bot, and gives the id of the thread that opens. */
  async function startTask(text, by = bot.owner) {
    const { id } = await by.say(bot.general, `${bot.mention} ${text}`);
    await bot.discord.waitFor(() => bot.discord.threads().some((thread) => thread.id === id));
    return id;
  }
  return { bot, ...repository, startTask };
}
