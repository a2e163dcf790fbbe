import { expect, test } from "vitest";
import { agentOf } from "../../src/config/agents.ts";
import { MB } from "../../src/workspace/limits/breach.ts";
import { jobOverLimit } from "../../src/workspace/limits/jobs.ts";
import { jobBehind, SessionDisk } from "../../src/workspace/limits/session-disk.ts";
import { eventually } from "../support/bot.ts";
import { createSite } from "../workspace/fixture.ts";

const job = (size, isAgent = false) => ({ size, isAgent, members: [], watched: { session: {} } });

test("the largest command is ended, and an agent only if it passes the limit alone", () => {
  const jobs = [job(50, true), job(10), job(30)];
  const endedAt = (limit) => jobOverLimit(jobs, limit, ({ size }) => size);
  expect([90, 89, 49].map(endedAt)).toEqual([undefined, jobs[2], jobs[0]]);
});

test.skipIf(process.platform !== "linux")("a folder's growth is blamed only on a job that wrote it", () => {
  const [agent, server, writer] = [job(0, true), job(0), job(0)];
  const blamed = (bytes, ...writes) =>
    jobBehind({ bytes, lost: bytes, written: new Map(writes.map(([by, anywhere]) => [by, { anywhere, stored: 0 }])) });
  expect(blamed(8 * MB, [agent, 9 * MB], [server, 100], [writer, 4 * MB])).toBe(writer);
  expect(blamed(8 * MB, [agent, 9 * MB], [server, 100])).toBe(agent);
  expect(blamed(8 * MB, [server, 100])).toBeUndefined();
  expect(blamed(-8 * MB, [writer, 4 * MB])).toBeUndefined();
});

test("a session's folders are not measured until the disk has lost enough", () => {
  const disk = new SessionDisk();
  const dueAt = (free) => {
    disk.note({ free: free * MB });
    return disk.mayHavePassed(1000 * MB);
  };
  expect([5000, 4950, 6000, 5940].map(dueAt)).toEqual([false, false, false, true]);
});

test("in a shared workspace, a quick command answers for growth only if no other session ran beside it", async () => {
  const defaults = { workspace: "project", sandbox: { limits: { diskMb: 1 } } };
  const { processes, workspace } = createSite({ config: { agents: { defaults } } });
  const start = (key, line) => {
    const scope = { session: { key, agentId: "main" }, workspace, kind: "foreground" };
    return processes.spawn(key, { command: "/bin/sh", args: ["-c", line], cwd: workspace }, { scope });
  };
  const breachOf = async (child) => {
    await child.exited;
    await child.end();
    return child.lookBack();
  };
  const grow = async (key) => breachOf(await start(key, "head -c 2000000 /dev/urandom >> big"));
  // Another program that frees space can hide one command's growth.
  await eventually(async () => expect(await grow("writer")).toEqual({ kind: "diskMb", limit: 1 }));

  const waiting = await start("writer", "read line");
  await grow("neighbour");
  waiting.process.stdin.end();
  expect(await breachOf(waiting)).toBeUndefined();
});

test("an agent's limits override the defaults one by one", () => {
  const defaults = { sandbox: { limits: { memoryMb: 100, diskMb: 200 } } };
  const list = [{ id: "big", sandbox: { limits: { diskMb: 900 } } }];
  const { settings } = createSite({ config: { agents: { defaults, list } } });
  expect(agentOf(settings, "big").sandbox.limits).toEqual({ memoryMb: 100, diskMb: 900 });
});
