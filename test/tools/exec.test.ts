import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { approveCommand } from "../../src/host/rules/approve-command.ts";
import { requireApproval } from "../../src/tools/approval.ts";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { processTool } from "../../src/tools/builtin/process.ts";
import { Output } from "../../src/workspace/processes/output.ts";
import { eventually } from "../support/eventually.ts";
import { createSite, isAlive, put, TOKEN, textOf } from "../workspace/fixture.ts";
import { type Caller, createCaller, heldClock } from "./fixture.ts";

const HOME = { origin: { channelId: "2" }, depth: 0, lineage: [] };
const WAITS = "echo begun; sleep 60 & echo $! > new; mv new pid; wait";

async function pidOfSleep(workspace: string): Promise<number> {
  await eventually(() => existsSync(join(workspace, "pid")));
  return Number(textOf(workspace, "pid"));
}

async function inBackground({ text }: Caller, command: string): Promise<string | undefined> {
  return /id (\w+)/.exec(await text(execTool, { command, background: true }))?.[1];
}

test.each([
  ["unsandboxed", false, {}, true],
  ["unsandboxed", true, {}, false],
  ["always", true, {}, true],
  ["always", false, { grantedTools: ["exec"] }, false],
  ["always", false, { grantedTools: ["other"] }, true],
  ["always", false, { grantedTools: ["exec"] }, false],
  ["off", false, {}, false],
])("ask %s, sandboxed %s, session %j: asks %s", async (ask, sandboxed, session, asks) => {
  const sandbox = { mode: sandboxed ? "all" : "off" };
  const site = createSite({ config: { tools: { exec: { ask } }, agents: { defaults: { sandbox } } } });
  const { context } = createCaller(site, { sandboxed }, { agentId: "main", cwd: site.workspace, ...HOME, ...session });
  const services = { settings: site.settings, store: { rules: { find: async () => undefined } } };
  const asked = [];
  const answer = async ({ detail }) => {
    asked.push(detail);
    return { decision: "once", by: { id: "1", name: "Ada" } };
  };
  context.turn.approveCommand = (questionId, request) =>
    approveCommand(services, request, { turn: context.turn, questionId, ask: answer });
  await requireApproval(execTool, { command: "ls" }, context);
  expect(asked).toEqual(asks ? ["ls"] : []);
});

test("gives both streams in order, and fails on an exit code", async () => {
  const site = createSite();
  const { call } = createCaller(site);
  expect(await call(execTool, { command: "pwd; cat" })).toEqual({ text: site.workspace });
  expect(await call(execTool, { command: "echo 1; echo 2 > /dev/stderr; echo 3; exit 4" })).toEqual({
    text: "1\n2\n3\n[exit code 4]",
    failed: true,
  });
});

test("sees no secret, not even from ~/.bashrc", async () => {
  const site = createSite();
  put(site.home, { ".bashrc": `export FROM_RC=${TOKEN}` });
  expect(await createCaller(site).text(execTool, { command: "env" })).not.toContain(TOKEN);
});

test("what a command leaves running ends with it", async () => {
  expect(isAlive(Number(await createCaller(createSite()).text(execTool, { command: "sleep 60 & echo $!" })))).toBe(
    false,
  );
});

test("a timeout ends the command, and keeps its output", async () => {
  const site = createSite();
  const clock = heldClock();
  const result = createCaller(site, { clock }).call(execTool, { command: WAITS, timeout: 30 });
  const pid = await pidOfSleep(site.workspace);
  clock.expire();
  expect(await result).toEqual({ text: "begun\n[timed out after 30s]", failed: true });
  expect(isAlive(pid)).toBe(false);
});

test("a stop ends the command", async () => {
  const site = createSite();
  const { call, stop } = createCaller(site);
  const result = call(execTool, { command: WAITS });
  const pid = await pidOfSleep(site.workspace);
  stop.abort(new Error("Stopped"));
  await expect(result).rejects.toThrow("Stopped");
  expect(isAlive(pid)).toBe(false);
});

test("endless output is cut, and the command ended", async () => {
  const { text, failed } = await createCaller(createSite()).call(execTool, { command: "yes" });
  expect([failed, text.length < 1_001_000, text.includes("characters dropped")]).toEqual([true, true, true]);
  expect(text.slice(-50)).toContain("more than 16 MB of output");
});

test("output that fits is whole from any position", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ maxLength: 5 }), { maxLength: 8 }), fc.nat(40), (pieces, position) => {
      const output = new Output(20);
      for (const piece of pieces) output.add(piece);
      const from = Math.min(position, output.length);
      expect(output.since(from)).toBe(pieces.join("").slice(from));
    }),
    { seed: 1 },
  );
});

test("a background command takes input, and poll gives only what is new", async () => {
  const caller = createCaller(createSite());
  const id = await inBackground(caller, "cat");
  expect(await caller.text(processTool, { action: "list" })).toBe(`${id} [running] cat`);
  await caller.call(processTool, { action: "write", id, data: "hello\n", eof: true });
  expect(await caller.text(processTool, { action: "poll", id, timeout: 60 })).toBe("hello\n[exit code 0]");
  expect(await caller.text(processTool, { action: "poll", id })).toBe("(no new output)\n[exit code 0]");
  expect(await caller.text(processTool, { action: "log", id })).toBe("hello\n[exit code 0]");
  await expect(caller.call(processTool, { action: "write", id, data: "x" })).rejects.toThrow("no more input");
});

test("background commands are a session's own, are limited, and end with it", async () => {
  const site = createSite();
  const caller = createCaller(site);
  const id = await inBackground(caller, WAITS);
  const pid = await pidOfSleep(site.workspace);
  await expect(createCaller(site, {}, { key: "other" }).call(processTool, { action: "kill", id })).rejects.toThrow(
    "no background command",
  );
  const more = await Promise.allSettled(Array.from({ length: 8 }, () => inBackground(caller, "cat")));
  expect(more.filter(({ status }) => status === "rejected")).toHaveLength(1);
  expect(await caller.text(processTool, { action: "kill", id })).toBe("begun\n[killed]");
  expect(isAlive(pid)).toBe(false);
  await site.processes.endAllOf(caller.context.turn.session.key);
  expect(await caller.text(processTool, { action: "list" })).toBe("No background commands.");
});
