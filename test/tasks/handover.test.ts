import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { successorNamed } from "../../src/tasks/handover/agents.ts";
import { gistOf } from "../../src/tasks/handover/gist.ts";

const asked = (text) => ({ kind: "prompt", messages: [{ text }] });
const said = (text) => ({ kind: "assistant", parts: [{ type: "text", text }] });
const task = { from: "a".repeat(40), tree: "t", size: { files: 0, largest: [] }, observed: {} };

test("a gist keeps the request and the end of a long conversation, within bounds", () => {
  const chat = Array.from({ length: 500 }, (_, index) => said(`Step ${index} ${"x".repeat(5000)} done ${index}`));
  const gist = gistOf([asked("Mend the total"), ...chat, asked("and the tax")], task);
  expect(gist).toMatch(/> Mend the total\n\n\[\d+ messages left out\].*Step 499 .*done 499.*> and the tax/s);
  expect(gist.length).toBeLessThan(21_000);
});

test("a gist leaves out what was reset, tool results and an earlier gist", () => {
  const entries = [
    ...[asked("A secret"), { kind: "cut", keepFrom: 1 }, asked("Mend it")],
    { kind: "tool-result", name: "read", text: "A long file" },
    { kind: "cut", keepFrom: 4, summary: "An earlier gist", handover: { id: "1", to: "codex" } },
    said("Half done\n## The files\nNone"),
  ];
  const gist = gistOf(entries, task);
  expect(gist).toMatch(/Mend it.*went to codex.*> Half done\n> ## The files.*No file has changed/s);
  expect(gist).not.toMatch(/secret|long file|earlier gist/);
});

test("a gist has the approved plan, the files and a failed check", () => {
  const size = { files: 1, added: 2, removed: 0, largest: [{ path: "cart.txt", added: 2, removed: 0 }] };
  const check = { tree: "t", state: "failed", summary: "exit 1", output: "expected 3" };
  const gist = gistOf([asked("Go")], { ...task, size, check, plan: { text: "Round" }, observed: { needsCheck: true } });
  expect(gist).toMatch(/approved\n\n> Round.*`cart.txt` \+2.*failed on these files: exit 1\n> expected 3/s);
});

function successorOf(session, name, config = {}) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const agents = { one: { command: process.execPath }, two: { command: process.execPath } };
  writeFileSync(join(folder, "bobbin.json5"), JSON.stringify({ ...config, acp: { agents, ...config.acp } }));
  const settings = loadSettings(folder, { HOME: folder, ANTHROPIC_API_KEY: "key" });
  const host = { settings, store: { usageLimits: { list: async () => [] } } };
  return successorNamed(host, { key: "k", agentId: "main", depth: 1, origin: { channelId: "1" }, ...session }, name);
}

test("the next agent is as confined as the last", async () => {
  const acp = { harness: "one", isConfined: true, mode: "auto", sessionId: "1" };
  expect(await successorOf({ acp }, "anthropic/m")).toMatchObject({ acp: undefined, confinement: { asks: true } });
  const confinement = { network: ["a.example"] };
  expect(await successorOf({ acp, confinement }, "Two")).toEqual({
    agentId: "main",
    acp: { harness: "two" },
    confinement,
  });
  const sandboxed = { agents: { defaults: { sandbox: { mode: "all" } } }, acp: { sandbox: false } };
  expect((await successorOf({}, "one", sandboxed)).confinement).toEqual({});
});

test.for([
  ["two", { acp: { allowedAgents: ["one"] } }, "acp.allowedAgents"],
  ["one", { tools: { deny: ["exec"] } }, "removes `exec`"],
  ["admin", { agents: { list: [{ id: "main" }, { id: "admin" }] } }, "subagents.allowAgents"],
  ["openai/m", {}, "OPENAI_API_KEY"],
  ["codex", {}, "is not installed"],
  ["main", {}, "has this task already"],
])("%s is refused as a spawn of it would be", async ([name, config, cause]) => {
  await expect(successorOf({}, name, config)).rejects.toThrow(cause);
});
