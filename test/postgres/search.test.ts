import { expect, test } from "vitest";
import { deleteHere } from "../deletion/helpers.ts";
import { searchContract } from "../search/contract.ts";
import { startCluster } from "./cluster.ts";
import { postgres } from "./server.ts";

searchContract(async ({ env, ...options }) => {
  const cluster = await startCluster({ ...options, start: false });
  await Promise.all(["discord", "a"].map((name) => cluster.start(name, env)));
  return cluster.bot;
});

test("a session on a worker is handed over, then deleted with its index entries", async () => {
  let guest: { id: string };
  const { bot, url } = await startCluster({
    workers: ["a"],
    config({ discord }) {
      guest = discord.addPerson("guest");
      return { channels: { discord: { allowFrom: [guest.id] } } };
    },
  });
  const thread = await bot.spawned("aardvark");
  expect(await bot.run(bot.general, "search", { query: "aardvark" })).toContain(`<#${thread}>`);
  await guest.click((await bot.owner.command(thread, "session transfer", { to: guest.id })).message, "Accept");
  expect(await deleteHere(guest, thread)).toBe("Deleted.");
  for (const table of ["sessions", "entries", "tasks", "text_passages", "deletions"])
    expect(await postgres.query(url, `SELECT FROM bobbin.${table}`), table).toEqual([]);
});
