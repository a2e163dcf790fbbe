import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { deferred } from "../../src/base/waiting.ts";
import { applyPatchTool } from "../../src/tools/builtin/apply-patch.ts";
import { editTool } from "../../src/tools/builtin/edit.ts";
import { createWebFetchTool } from "../../src/tools/builtin/web-fetch.ts";
import { TestClock } from "../support/clock.ts";
import { createSite } from "../workspace/fixture.ts";
import { createCaller } from "./fixture.ts";

/** `computing` resolves once a tool has set the time limit of its thread. */
function setUp(content = "") {
  const clock = new TestClock();
  const started = deferred();
  const after = clock.after.bind(clock);
  clock.after = (ms, callback) => {
    if (ms === 10 * SECOND) started.resolve();
    return after(ms, callback);
  };
  const caller = createCaller(createSite(), { clock });
  const path = join(caller.context.workspace, "f");
  writeFileSync(path, content);
  return { ...caller, clock, computing: started.promise, read: () => readFileSync(path, "utf8") };
}

async function tangledPage() {
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<div>x".repeat(175_000)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}

const unified = (hunk) => ({ input: `--- a/f\n+++ b/f\n@@ -1 +1 @@\n${hunk}` });
const envelope = (hunk) => ({ input: `*** Begin Patch\n*** Update File: f\n${hunk}*** End Patch` });
const hunk = `${" a\n".repeat(2000)}-b\n+c\n`;
const run = "a\n".repeat(2000);

describe.each([
  ["a tangled page", createWebFetchTool(() => true), tangledPage],
  ["a unified diff that nearly fits everywhere", applyPatchTool, () => unified(hunk)],
  ["an envelope that nearly fits everywhere", applyPatchTool, () => envelope(hunk)],
  ["an edit that nearly fits everywhere", editTool, () => ({ path: "f", oldText: `${run}a${run}`, newText: "" })],
])("%s", (_, tool, input) => {
  const content = "a\n".repeat(50_000);

  test("is given up at the time limit", async () => {
    const { call, clock, computing, read } = setUp(content);
    const result = call(tool, await input());
    await Promise.race([computing, result]);
    clock.advance(10 * SECOND);
    await expect(result).rejects.toThrow("given up after 10");
    expect(read()).toBe(content);
  });

  test("ends at Stop", async () => {
    const { call, stop, computing } = setUp(content);
    const result = call(tool, await input());
    await Promise.race([computing, result]);
    stop.abort(new Error("stopped"));
    await expect(result).rejects.toThrow("stopped");
  });
});

test.each([
  ["a unified diff", applyPatchTool, unified("-b\n+ü\n")],
  ["an envelope", applyPatchTool, envelope("-b\n+ü\n")],
  ["an edit", editTool, { path: "f", oldText: "b", newText: "ü" }],
])("%s changes a large file, and keeps its line breaks", async (_, tool, input) => {
  const lines = `${"é".repeat(99)}\r\n`.repeat(25_000);
  const { call, read } = setUp(`${lines}b\r\n`);
  await call(tool, input);
  expect(read() === `${lines}ü\r\n`).toBe(true);
});
