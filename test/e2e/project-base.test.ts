import { expect, onTestFinished, test } from "vitest";
import { FRONT_FEATURES } from "../../bin/front-features.ts";
import { deferred } from "../../src/base/waiting.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { startProject } from "../support/project.ts";
import { git } from "../support/repository.ts";

test("another feature can start tasks of a project on one commit, while the base moves on", async () => {
  const front = deferred();
  const frontFeature = (bot) => {
    front.resolve(bot);
    return {};
  };
  FRONT_FEATURES.push(frontFeature);
  onTestFinished(() => void FRONT_FEATURES.pop());
  const { bot, pushElsewhere } = await startProject({ project: { sandbox: false } });
  async function start(cause, baseCommit) {
    const place = { channelId: bot.general, guildId: bot.discord.guildId };
    const asker = { bot: await front.promise, member: bot.owner, place, cause };
    const { worktree } = await spawnSession(asker, { task: "go", thread: true }, async () => [], { baseCommit });
    return git(worktree.path, "rev-parse", "HEAD");
  }
  const first = await start("one");
  const moved = pushElsewhere({ "cart.txt": "newer" });
  expect([await start("two", first), await start("three")]).toEqual([first, moved]);
});
