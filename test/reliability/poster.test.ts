import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { localBackend } from "../../src/backend/local.ts";
import { loadSettings } from "../../src/config/load.ts";
import { createPoster } from "../../src/sessions/poster.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { startBot } from "../support/bot.ts";

test("a post that a recovery makes again keeps its place in the outbox", async () => {
  const { folder, env, clock } = await startBot({ start: false });
  const backend = await localBackend(await openSqlite(folder), clock, pino({ level: "silent" }));
  onTestFinished(backend.close);
  const poster = createPoster(backend, clock, loadSettings(folder, env).secrets);
  for (const id of ["answer", "announce", "answer"])
    await poster.post(id, { channelId: "1" }, { kind: "text", text: id });
  const posts = (await backend.store.outbox.all()).map(([, post]) => post).sort((a, b) => a.order - b.order);
  expect(posts.map(({ id }) => id)).toEqual(["answer", "announce"]);
});
