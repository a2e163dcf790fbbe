import { execFile } from "node:child_process";
import { resolve } from "node:path";

/** Runs the built command in the bot's folder. Gives its exit code, then all that it wrote. */
export function bobbinIn(bot, args, env = {}) {
  const options = { cwd: bot.folder, env: { ...bot.env, ...env } };
  return new Promise((done) =>
    execFile(process.execPath, [resolve("dist/bin/bobbin.js"), ...args], options, (error, stdout, stderr) =>
      done(`${error?.code ?? 0} ${stdout}${stderr}`),
    ),
  );
}
