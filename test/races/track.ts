import { startShop } from "../e2e/task-bot.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";

export const TASK = "[[run sh work.sh]] [[cost 0.25]] [[say Done.]]";
export const RIGHT = "echo right > cart.txt";
export const WRONG = "echo wrong > cart.txt";

/**
 * The project `shop`, where the coding agent `scripted` and the models `local/m` and `local/other` can race. All get
 * the same task, so `work` says what each one's `work.sh` does, by the start of its branch's name.
 */
export async function startTrack(work = {}, { project, files, config } = {}) {
  const cases = Object.entries(work).map(([name, line]) => `bobbin/${name}-*) ${line};;`);
  const script = `case "$(git rev-parse --abbrev-ref HEAD)" in\n${cases.join("\n")}\n*) ${RIGHT};;\nesac\n`;
  const shop = await startShop("native", {
    project: (bot) => ({
      check: "grep -qx right cart.txt",
      fixAttempts: 0,
      ...(typeof project === "function" ? project(bot) : project),
    }),
    files: { "cart.txt": "total\n", "work.sh": script, ...files },
    config,
  });
  const { bot, checkout } = shop;
  const boards = () => bot.posts(bot.general).filter(({ content }) => content.startsWith("🏁 **Race**"));
  const messages = () => [bot.general, ...bot.discord.threads().map(({ id }) => id)].flatMap((id) => bot.posts(id));

  /** Waits for the channel's latest message that `find` gives, which may take several turns, to fit. */
  const latest = (find, wanted) =>
    eventually(() => {
      const last = find().at(-1);
      if (last && new RegExp(wanted).test(last.content)) return structuredClone(last);
      throw new Error(`Nothing fits ${wanted}:\n${[...bot.texts(bot.general), ...bot.errors()].join("\n---\n")}`);
    }, 25_000);

  return {
    ...shop,
    boards,
    race: (agents, task = TASK, more = {}) => bot.run(bot.general, "race", { task, agents, ...more }),
    board: (wanted = /./) => latest(boards, wanted),
    pinged: (wanted) => latest(() => bot.posts(bot.general).filter(({ mentions }) => mentions.length > 0), wanted),
    /** The texts of the messages that pinged anybody. */
    pings: () => messages().flatMap(({ mentions, content }) => (mentions.length > 0 ? content : [])),
    /** The tasks' own. Once a thread is quiet, background jobs have branches too. */
    branches: () =>
      git(checkout, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/bobbin")
        .split("\n")
        .filter((name) => name && !/^(merge|proof|base)-[\da-f]{12}$/.test(name)),
    discarded: () =>
      git(checkout, "for-each-ref", "--format=%(refname)", "refs/bobbin-discarded").split("\n").filter(Boolean),
  };
}

export const threadsOn = ({ content }) => [...content.matchAll(/<#(\d+)>/g)].map(([, id]) => id);
export const blocksOn = ({ content }) => content.split("\n\n").filter((block) => /^\*\*\d/.test(block));
