import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { editTool } from "../../src/tools/builtin/edit.ts";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { memoryGetTool } from "../../src/tools/builtin/memory-get.ts";
import { readTool } from "../../src/tools/builtin/read.ts";
import { createWebFetchTool } from "../../src/tools/builtin/web-fetch.ts";
import { createSite } from "../workspace/fixture.ts";
import { createCaller } from "./fixture.ts";

const WINDOWS = Buffer.from("Größe", "latin1");
const UTF_16 = Buffer.from("\uFEFFGröße", "utf16le");
const NOTED = /^\[Each \uFFFD stands for bytes in an encoding other than UTF-8\]\nGr\uFFFD+e/;

function callerWith(data) {
  const site = createSite();
  writeFileSync(join(site.workspace, "MEMORY.md"), data);
  return createCaller(site);
}

test("tools name the encoding where a file is not UTF-8, and only there", async () => {
  const path = "MEMORY.md";
  const { text } = callerWith(WINDOWS);
  expect(await text(readTool, { path })).toMatch(NOTED);
  expect(await text(memoryGetTool, {})).toMatch(NOTED);
  expect(await text(execTool, { command: `cat ${path}` })).toMatch(NOTED);
  await expect(text(editTool, { path, oldText: "Gr", newText: "" })).rejects.toThrow("encoding");
  await expect(callerWith(UTF_16).text(readTool, { path })).rejects.toThrow("encoding other than UTF-8");
  expect(await callerWith("Größe").text(readTool, { path })).toBe("Größe");
});

test("memory_get keeps to its limit with both notes", async () => {
  const { text, context } = callerWith(Buffer.from(`Größe ${"x".repeat(20)}\n`.repeat(1000), "latin1"));
  const shown = await text(memoryGetTool, { lines: 1000 });
  expect(shown).toMatch(NOTED);
  expect(shown).toMatch(/\[More: from=\d+\]$/);
  expect(shown.length).toBeLessThanOrEqual(context.agent.contextLimits.memoryGetMaxChars);
});

test.each([
  ["text/csv; charset=windows-1252", Buffer.from("Größe \x80", "latin1"), /^Größe €$/],
  ['text/html;Charset="ISO-8859-1"', WINDOWS, /^Größe$/],
  ["text/plain; charset=utf-16le", UTF_16, /^Größe$/],
  ["text/plain; charset=utf8mb4", "Größe", /^Größe$/],
  ["text/csv", WINDOWS, NOTED],
  ["text/html; charset=utf-8", WINDOWS, NOTED],
])("web_fetch reads %s as declared, or names the encoding", async (type, body, expected) => {
  const server = createServer((_, response) => response.setHeader("content-type", type).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  expect(
    await createCaller(createSite()).text(
      createWebFetchTool(() => true),
      { url },
    ),
  ).toMatch(expected);
});
