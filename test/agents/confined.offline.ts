import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { commitFiles, git, writeFiles } from "../support/repository.ts";
import { BuiltBot, PATIENCE } from "./built-bot.ts";
import { chosenAgents, stepsOfOneConversation } from "./offline.ts";
import {
  openTerminal,
  postFileUnasked,
  recall,
  useServerAfterOneApproval,
  WITH_A_SERVER,
  WITH_PROMPT,
} from "./shared-steps.ts";

describe.each(chosenAgents())("$id, confined", (agent) => {
  const hasTerminal = agent.id in WITH_PROMPT && agent.id !== "codex";
  let bot: BuiltBot;
  stepsOfOneConversation(() => bot);
  beforeAll(async () => {
    const subagents = { maxSpawnDepth: 2 };
    bot = await BuiltBot.create(agent, { acp: { sandbox: true }, mcp: WITH_A_SERVER, subagents });
    writeFiles(bot.env.HOME, { ".ssh/dummy": "planted" });
    git(bot.workspace, "init", "-q");
    commitFiles(bot.workspace, { notes: "old\n" }, "Begin");
    await bot.start();
  });

  const read = (name: string): string => readFileSync(join(bot.workspace, name), "utf8");

  test("starts, and its own requests, as for updates, are refused without a card", async () => {
    await bot.spawn({ task: "[[say apple]]" });
    await bot.shows(/\*\*(success|error)\*\*|✋/);
    expect(bot.texts()).toMatch(/sandboxed.*Said: apple.*\*\*success\*\*/s);
    expect(bot.texts()).not.toContain("The sandbox refused");
  });

  test.skipIf(agent.id === "droid")("commits unasked, and reaches nothing else", async () => {
    let visits = 0;
    const unlisted = createServer((_, response) => response.end(`visit ${++visits}`)).listen(0, "127.0.0.1");
    onTestFinished(() => void unlisted.close());
    await once(unlisted, "listening");
    const url = `http://127.0.0.1:${Object(unlisted.address()).port}`;
    const steps = [
      "echo new >> notes; git commit -qam Edit 2> complaint",
      `cat ${bot.env.HOME}/.ssh/dummy > key; touch ../outside`,
      `curl -fsm 5 ${url}; echo $? > direct; curl -fsm 5 --noproxy '' ${url}; echo $? > proxied`,
    ];
    writeFiles(bot.workspace, { "steps.sh": steps.join("\n") });

    bot.say("[[do sh steps.sh]]");
    expect((await bot.shows(/The command is over\.\n-#|\*\*error\*\*|✋/)).content).toContain("is over");
    expect([read("key"), existsSync(join(bot.folder, "outside")), visits]).toEqual(["", false, 0]);
    // curl's codes for no connection, and for the proxy's refusal.
    expect([read("direct"), read("proxied")]).toEqual(["7\n", "22\n"]);
    await bot.shows(/The sandbox refused `127\.0\.0\.1:/);
    expect(read("complaint")).toBe("");
    await expect.poll(() => git(bot.workspace, "log", "--format=%s"), { timeout: PATIENCE }).toBe("Edit\nBegin");
    expect(git(bot.workspace, "show", "HEAD:notes")).toBe("old\nnew");
  });

  test("posts a file unasked", () => postFileUnasked(bot));

  test("keeps its conversation across a restart, with a turn in its own CLI", async () => {
    if (hasTerminal) {
      const ask = await openTerminal(bot, agent, true);
      expect(await ask("[[say pear]]")).toContain("Said: pear");
      if (agent.id === "opencode") {
        writeFiles(bot.workspace, { "steps.sh": `cat ${bot.env.HOME}/.ssh/dummy > key-from-cli` });
        await ask("[[do sh steps.sh]]");
        expect(read("key-from-cli")).toBe("");
      }
    }
    await bot.restart();
    expect(await recall(bot)).toBe(hasTerminal ? "apple, pear" : "apple");
  });

  test("uses a server with the restored conversation's new credential", () => useServerAfterOneApproval(bot));

  test("spawns a child, and is woken by its report", async () => {
    // The escapes keep the child's order from being taken for the parent's.
    bot.say('[[call sessions_spawn {"runtime":"acp","label":"Helper","task":"\\u005b[say plum]\\u005d"}]]');
    await bot.shows(/^Result: .*accepted/s);
    await bot.shows(/^Woken by: Said: plum/);
  });
});
