import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { keepPrivate } from "../../src/store/migrations/private-places.ts";

const tableOf = (records) => ({
  all: async () => Object.entries(records),
  get: async (id) => records[id],
  set: async (id, value) => void Object.assign(records, { [id]: value }),
});

test("an upgrade makes private what is bound to a private thread, and a DM's rules", async () => {
  const channel = { channelId: "1", guildId: "9" };
  const hideout = { channelId: "2", guildId: "9", parentId: "1", isPrivate: true };
  const sessions = {
    moved: { key: "moved", origin: channel },
    open: { key: "open", origin: channel },
    dm: { key: "dm", origin: { channelId: "3" } },
  };
  const rules = { open: { audiences: ["place/1"] }, dm: { audiences: ["place/3"] } };
  const bindings = { moved: { place: hideout, boundBy: "ann" }, open: { place: channel, boundBy: "ann" } };
  sessions[sessionIdOf("moved")] = { key: "moved", origin: hideout };
  const taskResults = { open: { usage: { open: {} } }, moved: { usage: { open: {}, moved: {} } } };
  const tables = Object.entries({ sessions, rules, bindings, taskResults });
  await keepPrivate(Object.fromEntries(tables.map(([name, records]) => [name, tableOf(records)])));
  expect([taskResults.open.isPrivate, taskResults.moved.isPrivate]).toEqual([undefined, true]);
  expect(sessions.moved).toMatchObject({ privateTo: hideout, moved: { by: "ann", with: "moved" } });
  expect([sessions.open.privateTo, rules.open.privateTo, rules.dm.privateTo]).toEqual([undefined, undefined, "3"]);
});
