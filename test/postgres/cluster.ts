import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { startBot } from "../support/bot.ts";
import { postgres } from "./server.ts";

/** A coding agent outlives its killed worker, and would write in the test's folder while that is being removed. */
function killWithChildren(program) {
  // Frozen first, so that it starts no more of them.
  if (program.process.kill("SIGSTOP")) {
    const { stdout } = spawnSync("pgrep", ["-P", String(program.process.pid)], { encoding: "utf8" });
    for (const pid of stdout.match(/\d+/g) ?? []) process.kill(Number(pid), "SIGKILL");
  }
  return program.end("SIGKILL");
}

/**
 * The built bot and its workers as processes, each with a data folder and so a workspace of its own.
 * `bot` is the usual harness, with no bot in this process.
 */
export async function startCluster({ script, config = {}, workers = ["a", "b"], start = true } = {}) {
  const bot = await startBot({ script, start: false });
  const configure = (extra) =>
    bot.configure({ ...extra, agents: { defaults: { workspace: undefined, ...extra.agents?.defaults } } });
  configure(typeof config === "function" ? config(bot) : config);
  const url = await postgres.addDatabase();
  const launched = [];
  const running = {};
  onTestFailed(() => console.log(launched.map(({ lines }) => lines.join("\n")).join("\n\n")));
  onTestFinished(async () => {
    await Promise.all(launched.map(killWithChildren));
    const faults = launched.flatMap(({ lines }) => lines.filter((line) => /^\{"level":[56]0/.test(line)));
    expect(faults.filter((line) => !/A database \w+ failed/.test(line))).toEqual([]);
  });

  function launch(args, env = {}) {
    const program = new Program({
      args: bobbin(...args),
      cwd: bot.folder,
      env: { ...bot.env, LOG_LEVEL: "info", DATABASE_URL: url, ...env },
    });
    launched.push(program);
    return program;
  }

  const cluster = {
    bot,
    url,
    running,
    launch,
    configure,
    dataDirOf: (name) => join(bot.folder, name),
    workspaceOf: (name) => join(bot.folder, name, "workspaces", "main"),

    /** `discord`, or a worker's name. */
    async start(name, env = {}) {
      mkdirSync(cluster.dataDirOf(name), { recursive: true });
      const own = { BOBBIN_DATA_DIR: cluster.dataDirOf(name), ...env };
      running[name] =
        name === "discord"
          ? launch(["start"], own)
          : launch(["worker"], { BOBBIN_WORKER: name, DISCORD_TOKEN: "", ...own });
      await running[name].ready();
    },

    kill: (name) => running[name].end("SIGKILL"),

    async workerOf(thread) {
      return /Worker: `(.*)`/.exec(await bot.run(thread, "session status"))[1];
    },
  };
  if (start) await Promise.all(["discord", ...workers].map((name) => cluster.start(name)));
  return cluster;
}
