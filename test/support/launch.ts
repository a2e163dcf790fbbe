import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** `bobbin start` as a process of its own, with the token in `.env` and no coding agent on its PATH. */
export function launch(bot, variables = {}) {
  const { PATH: _, HOME, ...own } = bot.env;
  const lines = Object.entries({ ...own, LOG_LEVEL: "info", ...variables }).map((pair) => pair.join("="));
  writeFileSync(join(bot.folder, ".env"), lines.join("\n"));
  const child = spawn(process.execPath, [resolve("dist/bin/bobbin.js"), "start"], {
    cwd: bot.folder,
    env: { HOME, PATH: bot.workspace },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { child, ended: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
}
