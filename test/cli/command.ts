import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { eventually } from "../support/bot.ts";

/** Each process loads the whole bot, which is slow on a busy machine. */
export const PATIENCE = 180_000;

export const BOBBIN = [process.execPath, join(import.meta.dirname, "../../dist/bin/bobbin.js")];

/** A running command, which is ended with the test. */
export function launch([command, ...args], { cwd, env }) {
  const child = spawn(command, args, { cwd, env });
  const exited = once(child, "close").then(([code]) => code);
  let output = "";
  let read = 0;
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const text = () => stripVTControlCharacters(output);
  return {
    child,
    exited,
    text,
    /** Waits for `wanted` after whatever was waited for last, then types. */
    async sees(wanted, keys) {
      await eventually(() => text().includes(wanted, read), PATIENCE / 2).catch(() => {
        throw new Error(`Never saw "${wanted}" in:\n${text()}`);
      });
      read = text().indexOf(wanted, read) + wanted.length;
      if (keys) child.stdin.write(keys);
    },
  };
}

export async function runToEnd(command, options) {
  const running = launch(command, options);
  return { code: await running.exited, text: running.text() };
}

/** The command on a pseudo-terminal, through `script`, whose arguments differ between Linux and macOS. */
export function onTerminal(command) {
  const line = `stty cols 200 rows 50; exec ${command.map((word) => `'${word}'`).join(" ")}`;
  return process.platform === "linux"
    ? ["script", "-qec", line, "/dev/null"]
    : ["script", "-q", "/dev/null", "sh", "-c", line];
}
