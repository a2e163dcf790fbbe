import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { systemClock } from "../src/base/clock.ts";
import type { Binding } from "../src/domain/binding.ts";
import type { Entry } from "../src/domain/entry.ts";
import type { Session } from "../src/domain/session.ts";
import { sessionIdOf } from "../src/domain/session-keys.ts";
import { newTask, type Task } from "../src/domain/task.ts";
import { transition } from "../src/domain/task-transition.ts";
import { openSqlite } from "../src/store/sqlite.ts";
import type { Tables } from "../src/store/tables.ts";
import { Transcript } from "../src/store/transcript.ts";
import { localBackend } from "../src/transport/local.ts";
import type { Stage } from "./stage.ts";

const BATCH = 2000;
const SENTENCE = "A sentence of the length that people and models write to each other all day. ";

async function withTables(stage: Stage, work: (tables: Tables) => Promise<void>): Promise<void> {
  const backend = await localBackend(await openSqlite(stage.dataDir), systemClock, pino({ level: "silent" }));
  await work(backend.tables)
    .then(() => backend.prune())
    .finally(() => backend.close());
}

/**
 * Fills a stopped bot's store with copies of the one session that it has really run, transcript and all.
 * The first `bindings` of them get a thread with a message in it, and the last `archived` of those are archived.
 */
export function seedHistory(
  stage: Stage,
  size: { sessions: number; bindings: number; archived: number },
): Promise<void> {
  const { discord } = stage;
  return withTables(stage, async (tables) => {
    const [[, binding] = []] = await tables.bindings.all();
    const [[, session] = []] = await tables.sessions.all();
    if (!binding || !session) throw new Error("Spawn a session first.");
    const transcript = (await Transcript.load(tables.entries, session.key)).from(0);

    for (let from = 1; from < size.sessions; from += BATCH) {
      const rows = {
        sessions: [] as [string, Session][],
        entries: [] as [string, Entry][],
        bindings: [] as [string, Binding][],
      };
      for (let index = from; index < Math.min(from + BATCH, size.sessions); index++) {
        const key = `agent:main:subagent:${randomUUID()}`;
        const id = sessionIdOf(key);
        rows.sessions.push([id, { ...session, key, label: `job ${index}`, createdAt: session.createdAt + index }]);
        rows.entries.push(...transcript.map((entry, at): [string, Entry] => [`${id}/${at}`, entry]));
        if (index >= size.bindings) continue;
        const channelId = discord.addThread({ parentId: discord.general, name: `thread ${index}` });
        discord.owner.say(channelId, "an old message");
        if (index >= size.bindings - size.archived) discord.archiveThread(channelId);
        rows.bindings.push([id, { ...binding, sessionKey: key, place: { ...binding.place, channelId } }]);
      }
      await Promise.all([
        tables.sessions.setMany(rows.sessions),
        tables.entries.setMany(rows.entries),
        tables.bindings.setMany(rows.bindings),
      ]);
    }
    // All of that happened, and was answered, some time ago.
    await tables.watermarks.set(discord.guildId, Date.now() + 11_000);
  });
}

/** Fills a stopped bot's store with tasks that were merged in the last few minutes, each with its archived session. */
export function seedMergedTasks(stage: Stage, count: number): Promise<void> {
  return withTables(stage, async (tables) => {
    const [[, model] = []] = await tables.sessions.all();
    if (!model) throw new Error("Spawn a session first.");
    const merged = { branch: "main", subject: "A change", by: { id: model.startedBy, name: "owner" } };
    const start = Date.now() - count;
    for (let from = 0; from < count; from += BATCH) {
      const rows = { sessions: [] as [string, Session][], tasks: [] as [string, Task][] };
      for (let index = from; index < Math.min(from + BATCH, count); index++) {
        const [key, at] = [`agent:main:subagent:${randomUUID()}`, start + index];
        const id = sessionIdOf(key);
        const worktree = { path: `/worktrees/${id}`, repository: "/shop", branch: `bobbin/job-${index}`, base: "base" };
        const session = { ...model, key, label: `job ${index}`, project: "shop", worktree, archivedAt: at };
        const task = transition(newTask(session, worktree, "base", "tree", at), { type: "merged", merged }, at);
        const shown = { type: "card-shown", revision: task.card.revision, status: "merged" } as const;
        rows.sessions.push([id, session]);
        rows.tasks.push([task.id, transition(task, shown, at)]);
      }
      await Promise.all([tables.sessions.setMany(rows.sessions), tables.taskRecords.setMany(rows.tasks)]);
    }
  });
}

/** Lengthens a thread's transcript to `entries` entries, all of them messages that the model is sent. */
export function seedTranscript(stage: Stage, threadId: string, entries: number): Promise<void> {
  return withTables(stage, async (tables) => {
    const binding = (await tables.bindings.all()).find(([, { place }]) => place.channelId === threadId)?.[1];
    const transcript = await Transcript.load(tables.entries, binding?.sessionKey ?? "");
    const added = Array.from({ length: entries - transcript.length }, (_, index): Entry => {
      if (index % 2 === 1)
        return { kind: "assistant", parts: [{ type: "text", text: SENTENCE.repeat(3) }], model: "local/m" };
      const messages = [{ mailId: `seed/${index}`, kind: "message" as const, text: SENTENCE, images: [] }];
      return { kind: "prompt", turnId: `seed/${index}`, at: Date.now(), messages };
    });
    await transcript.appendAll(added);
  });
}
