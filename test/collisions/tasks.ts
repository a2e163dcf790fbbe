import { startShop } from "../e2e/task-bot.ts";

const LINES = ["one", "two", "three", "four", "five", "six", "seven", "eight"];

/** The file `list.txt`, with some of its lines replaced. */
export const list = (replaced = {}) => `${LINES.map((line) => replaced[line] ?? line).join("\n")}\n`;

/** What makes either runtime write those files. */
export const writing = (files) =>
  `${Object.entries(files)
    .map(([path, text]) => `[[edit ${path} ${text.trimEnd()}]]`)
    .join(" ")} [[say Done.]]`;

export async function startTasks(runtime, options = {}) {
  const shop = await startShop(runtime, { files: { "cart.txt": "total\n", "list.txt": list() }, ...options });
  const { bot, spawned, cardIn, cardsIn } = shop;
  return {
    ...shop,
    async task(files, how) {
      const thread = await spawned(writing(files), {}, how);
      await cardIn(thread);
      return thread;
    },
    /** Waits until the card no longer says that. */
    cardWithout: (thread, text) =>
      bot.discord.waitFor(() => cardsIn(thread).find(({ content }) => !content.includes(text))),
    merge: (thread) => bot.run(thread, "ship", { how: "merge", message: "Ship it" }),
  };
}
