import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { localBackend } from "../../src/transport/local.ts";
import { createPoster } from "../../src/transport/poster.ts";
import { startBot } from "../support/bot.ts";

test("a post that a recovery makes again keeps its place in the outbox", async () => {
  const { folder, env, clock } = await startBot({ start: false });
  const backend = await localBackend(await openSqlite(folder), clock, pino({ level: "silent" }));
  onTestFinished(backend.close);
  const poster = createPoster(backend, clock, loadSettings(folder, env).secrets);
  for (const id of ["answer", "announce", "answer"])
    await poster.post(id, { channelId: "1" }, { kind: "text", text: id });
  const posts = (await backend.tables.outbox.all()).map(([, post]) => post).sort((a, b) => a.order - b.order);
  expect(posts.map(({ id }) => id)).toEqual(["answer", "announce"]);
});

test("a post follows those that an earlier start left, though the clock has stepped back", async () => {
  const { folder, env, clock } = await startBot({ start: false });
  const backend = await localBackend(await openSqlite(folder), clock, pino({ level: "silent" }));
  onTestFinished(backend.close);
  const order = (Date.now() + 3_600_000) * 1000;
  const left = { id: "left", place: { channelId: "1" }, body: { kind: "text", text: "a" }, at: 0, order };
  await backend.tables.outbox.set(left.id, left);
  await createPoster(backend, clock, loadSettings(folder, env).secrets).post("new", left.place, left.body);
  expect((await backend.tables.outbox.get("new")).order).toBeGreaterThan(order);
});
