import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startBot } from "./bot.ts";

/** Real git, with none of this machine's settings. */
export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function commitFiles(folder, files, message = "Change") {
  writeFiles(folder, files);
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", message);
  return git(folder, "rev-parse", "HEAD");
}

/** A checkout on `main` in `folder`, and unless `hasRemote` is false a bare remote that it has pushed to. */
export function makeRepository(folder, { name = "shop", files = { "cart.txt": "total\n" }, hasRemote = true } = {}) {
  const [checkout, remote] = [join(folder, name), join(folder, `${name}.git`)];
  git(folder, "init", "-qb", "main", checkout);
  commitFiles(checkout, files, "Begin");
  if (hasRemote) {
    git(folder, "clone", "-q", "--bare", checkout, remote);
    git(checkout, "remote", "add", "origin", remote);
  }
  return {
    checkout,
    remote,
    /** Commits to the remote's `main` from another clone, as a colleague would. */
    pushElsewhere(changed, message) {
      const other = join(folder, `${name}-${crypto.randomUUID()}`);
      git(folder, "clone", "-q", remote, other);
      const commit = commitFiles(other, changed, message);
      git(other, "push", "-q", "origin", "main");
      return commit;
    },
  };
}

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
