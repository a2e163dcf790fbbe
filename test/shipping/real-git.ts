import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { call, eventually } from "../support/bot.ts";
import { labelsOf, startShop } from "./shop.ts";

export const read = (...path) => readFileSync(join(...path), "utf8");

function shellModel({ prompt, messages }) {
  const [, command] = /\[\[run (.*?)\]\]/s.exec(prompt) ?? [];
  if (messages.at(-1).role === "tool") return `It printed: ${messages.at(-1).text}`;
  return command ? call("exec", { command }) : "Done.";
}

const isAtRest = (post) =>
  post.content.includes("**Merged**") ||
  (labelsOf(post).includes("Discard") && !/^\*\*(Working|Checking|In the merge queue)/.test(post.content));

/** A confined project whose agent runs shell lines. The bot has not started, so that a test can shape the repository. */
export async function gitShop({ project, ...options } = {}) {
  const shop = await startShop({
    script: shellModel,
    project: { sandbox: true, ...project },
    start: false,
    ...options,
  });
  const { bot } = shop;
  /** A shell line of the user whose account runs the bot. */
  const sh = (cwd, line) =>
    execFileSync("sh", ["-ec", line], {
      cwd,
      env: { PATH: process.env.PATH, HOME: bot.folder, GIT_CONFIG_NOSYSTEM: "1" },
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  sh(bot.folder, "git config --global user.name Owner; git config --global user.email owner@example.com");
  const cardAfter = (thread, after) =>
    eventually(() => {
      const posts = bot.posts(thread).filter(({ id }) => BigInt(id) > BigInt(after));
      const last = posts.at(-1);
      const isDone = posts.some(({ content }) => content.includes("It printed"));
      if (isDone && isAtRest(last)) return last;
      throw new Error(`No card:\n${[...bot.texts(thread), ...bot.errors()].join("\n---\n")}`);
    });
  return {
    ...shop,
    sh,
    /** Starts a task that runs the line, and waits for its card. */
    async begin(line) {
      const thread = await shop.startTask(`[[run ${line}]]`);
      return { thread, card: await cardAfter(thread, "0") };
    },
    run: (thread, line) => cardAfter(thread, bot.owner.say(thread, `[[run ${line}]]`).id),
    /** Gives what the thread says of it, once the ship is over. */
    async ship(thread) {
      const before = structuredClone(bot.posts(thread).at(-1));
      const isNew = ({ id, content }) =>
        id === before.id ? content !== before.content : BigInt(id) > BigInt(before.id);
      const ends = () =>
        bot.posts(thread).filter((post) => isNew(post) && /\*\*Merged\*\*|Not merged/.test(post.content));
      await eventually(
        async () => !/being shipped|is running/.test(await bot.run(thread, "ship", { message: "Ship it" })),
      );
      await eventually(() => {
        expect(
          ends().length > 0 && isAtRest(bot.posts(thread).at(-1)),
          bot.texts(thread).slice(-3).join("\n---\n"),
        ).toBe(true);
      });
      return ends().at(-1).content;
    },
    freshClone(from = shop.remote) {
      const folder = mkdtempSync(join(bot.folder, "clone-"));
      const lfs = "-c filter.lfs.process='git-lfs filter-process' -c filter.lfs.required=true";
      sh(folder, `git -c protocol.file.allow=always clone -q --recurse-submodules ${lfs} ${from} .`);
      return folder;
    },
  };
}
