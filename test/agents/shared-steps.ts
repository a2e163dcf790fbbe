import { exec } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import type { BuiltBot } from "./built-bot.ts";
import { model } from "./offline.ts";
import type { RealAgent } from "./real-agents.ts";

const KEY = "a-made-up-key-for-a-server";
const everything = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"));

export const WITH_A_SERVER = {
  servers: { all: { command: process.execPath, args: [everything, "stdio"], env: { API_KEY: KEY } } },
};

/** Turns the shown command, which opens a screen, into one that takes one prompt. */
export const WITH_PROMPT = {
  claude: (line, more) => `${line} ${more} -p`,
  codex: (line) => line.replace(" resume ", " exec --skip-git-repo-check resume "),
  gemini: (line, more) => `${line} ${more} -m gemini-2.5-flash --yolo -p`,
  opencode: (line, more) => `${line} ${more} run`,
};

export async function postFileUnasked(bot: BuiltBot): Promise<void> {
  writeFileSync(join(bot.workspace, "report.txt"), "All is well.");
  bot.say('[[call message {"text":"Here it is","path":"report.txt"}]]');
  expect((await bot.shows(/^Result: .*\n-#|^✋/s)).content).toContain("Sent.");
  expect((await bot.shows(/^Here it is/)).attachments).toMatchObject([{ filename: "report.txt", size: 12 }]);
}

export async function useServerAfterOneApproval(bot: BuiltBot): Promise<void> {
  bot.say("[[call all__get-env {}]]");
  const approval = await bot.shows(/^✋|^Result: no/);
  expect(approval.content).toContain("Use get-env of all");
  await bot.discord.owner.click(approval, "Allow once");
  expect((await bot.shows(/API_KEY/)).content).toMatch(/API_KEY\W+secret/);
  await bot.shows(/\n-# [\d.]+/);
  expect(JSON.stringify([bot.messages(), model.getRequests()])).not.toContain(KEY);
  expect(bot.texts()).not.toContain("left out the MCP servers");
}

/** Hands the session to the agent's own CLI. Gives a function that prompts it there, and gives the output. */
export async function openTerminal(bot: BuiltBot, { id, config }: RealAgent, isConfined: boolean) {
  const reply = await bot.run("acp terminal");
  expect(reply).toContain("Run this on");
  expect(bot.processes().filter((line) => !line.includes(everything))).toEqual([]);
  const line = WITH_PROMPT[id](/```sh\n(.*)\n```/.exec(reply)[1], isConfined ? "--" : "");
  // `bobbin terminal` takes the agent's variables from the config.
  const env = { ...bot.env, ...(!isConfined && config.env) };
  return async (prompt) => (await promisify(exec)(`${line} '${prompt}' </dev/null`, { env })).stdout;
}

export async function recall(bot: BuiltBot): Promise<string> {
  bot.say("[[recall]]");
  return /Recalled: (.*)/.exec((await bot.shows(/Recalled:.*\n-#/)).content)[1];
}
