import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { NO_USAGE } from "../../src/domain/usage.ts";

const HERE = ["place/1"];

export const spawned = (n, more = {}) => ({
  ...{ key: `agent:main:subagent:${n}`, worker: "local", agentId: "main", depth: 1, lineage: [] },
  ...{ origin: { channelId: "1", guildId: "9" }, startedBy: "7", createdAt: n, firstEntry: 0 },
  ...{ usage: NO_USAGE, treeUsd: 0, label: `Job ${n}`, ...more },
});
export const save = ({ tables }, ...sessions) =>
  tables.sessions.setMany(sessions.map((session) => [sessionIdOf(session.key), session]));
export const named = async ({ store }, start, audiences = HERE) =>
  (await store.listings.namedFor(audiences, start, 5)).map(({ label }) => label);

/** `prepare` gives `open()`, which starts a backend on one database, and `sql(text)`, with `~` before a table. */
export function catalogContract(prepare) {
  test("the oldest of 1,210 sessions is found by its name, within reach only", async () => {
    const backend = await (await prepare()).open();
    await save(
      backend,
      spawned(0, { label: "Ärger\0\ud83d" }),
      ...Array.from({ length: 1209 }, (_, n) => spawned(n + 1)),
    );
    expect(await named(backend, "ärger")).toContain("Ärger\0\ud83d");
    expect((await named(backend, "job 1"))[0]).toBe("Job 1");
    expect(await named(backend, "job 1209", ["person/9/7"])).toEqual(["Job 1209"]);
    expect(await named(backend, "job", ["place/2", "person/9/8"])).toEqual([]);
    expect((await backend.store.listings.latestFor(HERE, 2)).map(({ createdAt }) => createdAt)).toEqual([1209, 1208]);
  });

  test("a change is seen, also by the next process", async () => {
    const { open } = await prepare();
    const first = await open();
    await save(first, spawned(1), spawned(2));
    expect(await named(first, "job")).toHaveLength(2);
    await save(first, spawned(1, { label: "Other" }));
    await first.tables.sessions.delete(sessionIdOf(spawned(2).key));
    await first.close();
    const second = await open();
    expect([await named(second, "job"), await named(second, "other")]).toEqual([[], ["Other"]]);
  });

  test.each(["catalog_names", "catalog_marks"])("it is rebuilt when %s is missing", async (table) => {
    const { open, sql } = await prepare();
    const first = await open();
    await save(first, spawned(1));
    await first.prune();
    await first.close();
    await sql(`DROP TABLE ~${table}`);
    expect(await named(await open(), "job")).toEqual(["Job 1"]);
  });

  test("runs are listed within reach only", async () => {
    const backend = await (await prepare()).open();
    await save(backend, spawned(1), spawned(2, { origin: { channelId: "2" } }));
    const run = (id, n) => ({
      ...{ id, sessionKey: spawned(n).key, worker: "local", requester: { kind: "session", key: "k" }, payer: "7" },
      ...{ title: id, createdAt: 1, timeoutMs: 0, pausedMs: 0, usage: NO_USAGE },
    });
    const { runs } = backend.store;
    await Promise.all([runs.saveOpen(run("open", 1)), runs.saveEnded(run("ended", 1)), runs.saveOpen(run("far", 2))]);
    expect((await runs.listFor(HERE)).map(({ id }) => id)).toEqual(["open", "ended"]);
  });
}
