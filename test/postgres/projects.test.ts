import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doctor } from "../cli/run-doctor.ts";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { eventually, gate } from "../support/bot.ts";
import { serveRepository } from "../support/git-server.ts";
import { git, makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";

async function mention(bot, channel, text) {
  const { id } = bot.owner.say(channel, `${bot.mention} ${text}`);
  await bot.shows(id, /^\*\*(No changes|Ready to merge)\*\*/);
  return id;
}

test("projects spread over the workers, and each keeps its tasks on one, for both runtimes", async () => {
  const cluster = await startCluster({
    config(bot) {
      bot.blog = bot.discord.addChannel({ name: "blog" });
      bot.ci = bot.discord.addPerson("ci", { bot: true });
      const [shop, blog] = ["shop", "blog"].map((name) => `file://${makeRepository(bot.folder, { name }).remote}`);
      const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { HOME: bot.folder } };
      return {
        triggers: [{ channel: bot.general, from: bot.ci.id, task: "Look.", owner: bot.owner.id }],
        acp: { agents: { scripted } },
        projects: {
          shop: { source: shop, channels: [bot.general], setup: "touch ready" },
          blog: { source: blog, channels: [bot.blog], agent: "scripted", sandbox: false },
        },
      };
    },
  });
  const { bot } = cluster;
  const homes = [];
  for (const channel of [bot.general, bot.blog, bot.blog, bot.general])
    homes.push(await cluster.workerOf(await mention(bot, channel, "look")));
  const [shop, blog] = homes;
  expect(homes).toEqual([shop, blog, blog, shop]);
  expect(shop).not.toBe(blog);
  expect(bot.model.requests).toHaveLength(2);

  await cluster.kill(shop);
  const { id } = bot.owner.say(bot.general, `${bot.mention} while away`);
  await bot.shows(bot.general, /has not started yet/);
  await cluster.kill("discord");
  await Promise.all([cluster.start("discord"), cluster.start(shop)]);
  await bot.shows(id, "echo: while away");
  expect(await cluster.workerOf(id)).toBe(shop);
  expect(bot.discord.threads()).toHaveLength(5);
  const folder = /Folder: `(.*)`/.exec(await bot.run(id, "session status"))[1];
  expect(existsSync(join(folder, "ready"))).toBe(true);

  const alert = bot.ci.say(bot.general, "It failed");
  await bot.shows(alert.id, "> It failed");
  expect(await cluster.workerOf(alert.id)).toBe(shop);
});

test("a project whose remote is silent holds up no other's first task, and they still spread", async () => {
  const cluster = await startCluster({ start: false });
  const { bot } = cluster;
  const [remote, blog] = [gate(), bot.discord.addChannel({ name: "blog" })];
  const shop = await serveRepository(makeRepository(bot.folder).remote, "user:password", remote.opened);
  const projects = {
    shop: { source: shop, channels: [bot.general], sandbox: false },
    blog: { source: `file://${makeRepository(bot.folder, { name: "blog" }).remote}`, channels: [blog], sandbox: false },
  };
  cluster.configure({ projects });
  await Promise.all(["discord", "a", "b"].map((name) => cluster.start(name)));
  const first = mention(bot, bot.general, "look");
  const asked = await eventually(
    () => ["a", "b"].find((name) => existsSync(join(cluster.dataDirOf(name), "projects"))) ?? false,
  );
  expect(await cluster.workerOf(await mention(bot, blog, "look"))).not.toBe(asked);
  remote.open();
  expect(await cluster.workerOf(await first)).toBe(asked);
});

test("/project add finds the worker that has the checkout, with no restart of any", async () => {
  const cluster = await startCluster({ start: false });
  const { bot } = cluster;
  await Promise.all([cluster.start("discord"), cluster.start("a", { HOME: cluster.dataDirOf("a") })]);
  await cluster.start("b", { HOME: join(bot.folder, "home") });
  mkdirSync(join(bot.folder, "home"), { recursive: true });
  const { checkout } = makeRepository(join(bot.folder, "home"));
  expect(await bot.run(bot.general, "project add", { source: "~/shop", name: "shop" })).toContain("Added `shop`");
  expect(await bot.run(bot.general, "project list")).toContain("on `b`");
  expect(await cluster.workerOf(await mention(bot, bot.general, "look"))).toBe("b");
  expect(git(checkout, "worktree", "list")).toContain(cluster.dataDirOf("b"));
  const { warnings } = await doctor(bot, {
    DATABASE_URL: cluster.url,
    BOBBIN_WORKER: "a",
    HOME: cluster.dataDirOf("a"),
  });
  expect(warnings).toContainEqual(expect.stringContaining("shop cannot live on this worker"));
});
