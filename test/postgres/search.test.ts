import { expect, test } from "vitest";
import { compactPostgres } from "../../src/store/postgres/compact.ts";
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

test("a deletion reaches a fork, the mail queue and, at the next compaction, the tables' files", async () => {
  const { bot, url } = await startCluster({ workers: ["a", "b"] });
  const source = await bot.spawned();
  bot.owner.say(source, "aardvark");
  await bot.shows(source, /echo: aardvark\n-# /);
  const fork = await bot.spawned("walrus", {}, { at: source });
  expect(await bot.run(bot.general, "search", { query: "aardvark" })).toContain(`<#${fork}>`);
  expect(await deleteHere(bot.owner, source)).toBe("Deleted.");
  expect(await bot.run(bot.general, "search", { query: "aardvark" })).toContain("No session");
  bot.owner.say(fork, "go on");
  await bot.shows(fork, "echo: go on");
  expect(bot.model.requests.at(-1).raw).not.toContain("aardvark");

  async function filesWith(text) {
    await postgres.query(url, "CHECKPOINT");
    return postgres.query(
      url,
      `SELECT relname FROM pg_class WHERE relnamespace::regnamespace::text LIKE 'bobbin%' AND relkind IN ('r', 'i')
        AND position('${text}'::bytea IN pg_read_binary_file(pg_relation_filepath(oid), 0, 10000000, true)) > 0`,
    );
  }
  expect(await filesWith("aardvark")).not.toEqual([]);
  expect(await compactPostgres(url)).toEqual([]);
  expect(await filesWith("aardvark")).toEqual([]);
});
