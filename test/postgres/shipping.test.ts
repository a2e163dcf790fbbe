import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { cardsOf, editingModel, inQueue, labelsOf, shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git, makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";
import { postgres } from "./server.ts";

test("a project's worker takes a change from a mention to the base, once, though it is killed on the way", async () => {
  const gate = shellGate();
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    const shop = { source: `file://${remote}`, channels: [bot.general], sandbox: false, check: inQueue(gate.line) };
    return { projects: { shop } };
  };
  const cluster = await startCluster({ script: editingModel, config, workers: ["a"] });
  const { bot } = cluster;
  const remote = join(bot.folder, "shop.git");
  const { mergeable, tapMerge } = cardsOf(bot);
  const { id: thread } = bot.owner.say(bot.general, `${bot.mention} [[edit cart.txt right]]`);
  await tapMerge(await mergeable(thread), "Fix");
  await gate.reached();
  await cluster.kill("a");
  gate.open();
  await cluster.start("a");

  const { content } = await bot.shows(thread, "**Merged**");
  expect(content).toContain(git(remote, "rev-parse", "main").slice(0, 7));
  expect(git(remote, "log", "--format=%s", "main")).toBe("Fix\nBegin");
  expect(git(remote, "show", "main:cart.txt")).toBe("right");
});

/** Starts the worker, and kills it as it writes a hand-over's cut. */
async function killInHandover({ url, launch, dataDirOf }, name) {
  await postgres.query(
    url,
    `CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
    CREATE TRIGGER hold BEFORE INSERT ON bobbin.entries
    FOR EACH ROW WHEN (NEW.value LIKE '%Hand-over from Bobbin%') EXECUTE FUNCTION hold()`,
  );
  const worker = launch(["worker"], { BOBBIN_WORKER: name, DISCORD_TOKEN: "", BOBBIN_DATA_DIR: dataDirOf(name) });
  const held = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
  await eventually(async () => (await postgres.query(url, `SELECT pid ${held}`)).length > 0, 60_000);
  await worker.end("SIGKILL");
  await postgres.query(url, `SELECT pg_terminate_backend(pid) ${held}`);
  await postgres.query(url, "DROP TRIGGER hold ON bobbin.entries");
}

test("a parked task outlasts its worker, and is handed over or tried again at a tap, or falls back", async () => {
  let remote: string;
  const config = (bot, fallback = []) => {
    remote ??= makeRepository(bot.folder).remote;
    const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: bot.folder } };
    const shop = { source: `file://${remote}`, channels: [bot.general], sandbox: false, agent: "scripted", fallback };
    return { acp: { permissionMode: "approve-all", agents: { scripted } }, projects: { shop } };
  };
  const cluster = await startCluster({ script: editingModel, config, workers: ["a"] });
  const { bot } = cluster;
  const { mergeable } = cardsOf(bot);
  const limit = join(bot.folder, "limit");
  writeFileSync(limit, "credit");
  const start = (path) => bot.owner.say(bot.general, `${bot.mention} [[edit ${path} new]]`).id;
  const handed = start("tip.txt");
  const card = await bot.shows(handed, "**Out of credit**");
  expect(card.pinged).toEqual([bot.owner.id]);
  await cluster.kill("a");
  await cluster.start("a");
  const retried = start("tax.txt");
  await bot.shows(retried, "**Out of credit**");

  const offering = () => bot.posts(handed).findLast((post) => labelsOf(post).includes("Continue with…"));
  const { message } = await bot.owner.clickForReply(await bot.discord.waitFor(offering, 30_000), "Continue with…");
  await bot.owner.select(message, ["local/m"]);
  await mergeable(handed);
  rmSync(limit);
  await bot.owner.click(await bot.shows(retried, "is out of credit"), "Try again");
  await mergeable(retried);

  writeFileSync(limit, "credit");
  const fallen = start("fee.txt");
  await bot.shows(fallen, "**Out of credit**");
  await cluster.kill("a");
  cluster.configure(config(bot, ["local/m"]));
  await killInHandover(cluster, "a");
  await cluster.start("a");
  await mergeable(fallen);
  expect(bot.texts(fallen).filter((text) => text.includes("`local/m` takes over"))).toHaveLength(1);
});
