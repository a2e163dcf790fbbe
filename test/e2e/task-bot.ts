import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { git, makeRepository } from "../support/repository.ts";
import { startWith } from "./either-runtime.ts";

const CARD = /^\*\*[A-Z][^*?\n]+\*\*( <@\d+>| by .*| into .*| · .* had this change already)?\n/;
const AT_WORK = /^\*\*(Setting up|Working|Checking)\*\*/;
export const labelsOf = ({ components }) => components.flatMap((row) => row.components.map(({ label }) => label));

/** A bot whose #general is the project `shop`, where that runtime takes the tasks. */
export async function startShop(runtime, { project = {}, files, hasRemote, config = {} } = {}) {
  const repository = {};
  const parts = await startWith(runtime, {
    config(bot) {
      Object.assign(repository, makeRepository(bot.folder, { files, hasRemote }));
      const own = typeof project === "function" ? project(bot) : project;
      const agent = runtime === "acp" ? "scripted" : undefined;
      const shop = { source: repository.checkout, channels: [bot.general], sandbox: false, agent, ...own };
      return {
        projects: { shop },
        tools: { exec: { ask: "off" } },
        ...(typeof config === "function" ? config(bot) : config),
      };
    },
  });
  const { bot } = parts;
  const cardsIn = (thread) => bot.posts(thread).filter(({ content }) => CARD.test(content));

  /** Waits until the thread has one card, apart from those of earlier merges, at its foot, that holds the text or fits the pattern. */
  async function cardIn(thread, wanted = "") {
    const holds = (content) => (typeof wanted === "string" ? content.includes(wanted) : wanted.test(content));
    // Until its turn is over, a card has the result but not its buttons.
    const fits = ({ content }) => holds(content) && content.startsWith("**Working**") === /Working/.test(wanted);
    try {
      return await bot.discord.waitFor(() => {
        const card = cardsIn(thread).at(-1);
        const others = cardsIn(thread).filter((each) => each !== card && !each.content.startsWith("**Merged**"));
        return card && others.length === 0 && card.id === bot.posts(thread).at(-1).id && fits(card) ? card : undefined;
      });
    } catch (cause) {
      const seen = [...bot.texts(thread), ...bot.errors()].join("\n---\n");
      throw new Error(`The thread never ended in a card with ${wanted}. It shows:\n${seen}`, { cause });
    }
  }

  /** The worktree of the branch that the thread's card names. */
  function folderOf(thread) {
    const [, branch] = /`(bobbin\/[^`]+)`/.exec(bot.texts(thread).join("\n"));
    return git(repository.checkout, "for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`);
  }

  return {
    ...parts,
    ...repository,
    /** Spawns, and waits for the card that ends the first turn. */
    async spawned(task = "[[say Ready.]]", ...rest) {
      const thread = await parts.spawn(task, ...rest);
      await bot.discord.waitFor(() => cardsIn(thread).some(({ content }) => !AT_WORK.test(content)));
      return thread;
    },
    cardIn,
    cardsIn,
    folderOf,
    /** A card's own buttons answer with nothing to see, so there is no reply to wait for. */
    tap: (card, label) => void bot.owner.click(card, label),
    /** A file of the thread's worktree, if it is there. */
    read(thread, name) {
      const path = join(folderOf(thread), name);
      return existsSync(path) ? readFileSync(path, "utf8") : undefined;
    },
  };
}
