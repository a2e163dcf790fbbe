import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { openStore } from "../../src/store/store.ts";
import { UNSUPERVISED } from "../../src/store/table.ts";
import { deleteHere, filesWith } from "../deletion/helpers.ts";
import { eventually, startBot } from "../support/bot.ts";
import { bobbinIn } from "./cli.ts";

async function whileStopped(bot, work) {
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  return work((await openStore(database, UNSUPERVISED)).store).finally(database.close);
}

test("a restore gives back nothing that was taken away, or lists what it does", async () => {
  const bot = await startBot();
  const [ann, bob] = ["ann", "bob"].map((name) => bot.discord.addPerson(name));
  for (const { id } of [ann, bob]) await bot.run(bot.general, "access add", { who: id });
  await bot.run(bot.general, "access add", { who: ann.id, as: "approver" });
  const gone = await bot.spawned("aardvark");
  await bot.spawned("walrus", { label: "Handed" });
  const by = { id: bot.owner.id, name: "owner" };
  const rule = { id: "r", folder: "/shop", command: "make deploy", audiences: [], by, at: 1 };
  const loose = { harness: "claude", mode: "bypassPermissions", sessionId: "old", isConfined: false };
  const strict = { harness: "claude", mode: "default" };
  const key = await whileStopped(bot, async (store) => {
    await store.rules.save(rule);
    await store.rules.save({ ...rule, id: "h", kind: "host", command: "example.com" });
    await store.unconfined.save({ scopeId: "project/shop", by, at: 1 });
    const [{ key }] = await store.listings.latest("spawned", 1);
    await store.sessions.update(key, () => ({ grantedTools: ["exec"], acp: loose }));
    return key;
  });
  await bobbinIn(bot, ["backup", "saved.tgz"]);

  await bot.start();
  await bot.run(bot.general, "access remove", { who: ann.id });
  await bot.run(bot.general, "access add", { who: bot.owner.id, as: "approver" });
  expect(await deleteHere(bot.owner, gone)).toBe("Deleted.");
  await whileStopped(bot, async (store) => {
    for (const id of ["r", "h"]) await store.rules.remove(id);
    await store.unconfined.remove({ project: "shop" });
    await store.sessions.update(key, () => ({ grantedTools: undefined, startedBy: bob.id, acp: strict }));
  });
  const rights = /member: the user ann.*allowed host: example.com.*make deploy.*Run unconfined: project\/shop/s;
  const compared = await bobbinIn(bot, ["restore", "saved.tgz", "--replace"]);
  expect(compared).toMatch(rights);
  expect(compared).toMatch(/^0 .*stay so.*deleted again at the next start: 1 session/s);
  expect(compared).not.toContain("are back");
  await bot.start();
  ann.say(bot.general, `${bot.mention} let me in`);
  bob.say(bot.general, `${bot.mention} still in`);
  await bot.shows(bot.general, "echo: still in");
  expect(bot.model.requests.at(-1).raw).not.toContain("let me in");
  await eventually(() => filesWith(bot, "aardvark").length === 0);
  await whileStopped(bot, async (store) => {
    expect([await store.rules.list(), await store.unconfined.find({ project: "shop" })]).toEqual([[], undefined]);
    expect(await store.sessions.get(key)).toMatchObject({ grantedTools: [], startedBy: bob.id });
    expect((await store.sessions.get(key)).acp).toEqual(strict);
    // With no approver named, Bob would approve.
    expect(await store.accessGrants.list()).toMatchObject([{ id: bob.id }, { id: bot.owner.id, as: "approver" }]);
  });

  // A bot that started afresh on a new disk has taken nothing away.
  rmSync(bot.dataDir, { recursive: true });
  await bot.restart();
  await bot.stop();
  const listed = await bobbinIn(bot, ["restore", "saved.tgz", "--replace"]);
  expect(listed).toMatch(rights);
  expect(listed).toMatch(
    /^0 .*rights are back.*\(Handed\): exec.*\(Handed\): bypassPermissions.*2 sessions.*aardvark/s,
  );
  expect(await whileStopped(bot, (store) => store.accessGrants.list())).toHaveLength(3);
});
