import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { applyPatchTool } from "../../src/tools/builtin/apply-patch.ts";
import { editTool } from "../../src/tools/builtin/edit.ts";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { memoryGetTool } from "../../src/tools/builtin/memory-get.ts";
import { messageTool } from "../../src/tools/builtin/message.ts";
import { processTool } from "../../src/tools/builtin/process.ts";
import { readTool } from "../../src/tools/builtin/read.ts";
import { webFetchTool } from "../../src/tools/builtin/web-fetch.ts";
import { writeTool } from "../../src/tools/builtin/write.ts";
import { PNG } from "../support/images.ts";
import { createSite, put, type SiteOptions, textOf } from "../workspace/fixture.ts";
import { type Caller, createCaller } from "./fixture.ts";

function callerWith(files: Record<string, string | Buffer>, options?: SiteOptions): Caller & { workspace: string } {
  const site = createSite(options);
  put(site.workspace, files);
  return { ...createCaller(site), workspace: site.workspace };
}

test("the tools' definitions stay small", () => {
  const tools = [
    readTool,
    writeTool,
    editTool,
    applyPatchTool,
    execTool,
    processTool,
    webFetchTool,
    memoryGetTool,
    messageTool,
  ];
  const definitions = tools.map(({ name, description, input }) => ({
    name,
    description,
    input: z.toJSONSchema(input),
  }));
  expect(Buffer.byteLength(JSON.stringify(definitions))).toBeLessThan(4500);
});

test("every file tool is confined", async () => {
  const { call } = callerWith({});
  const input = {
    path: "../.env",
    content: "",
    oldText: "D",
    newText: "",
    input: "*** Begin Patch\n*** Delete File: ../.env\n*** End Patch",
  };
  const calls = [
    call(readTool, input),
    call(writeTool, input),
    call(editTool, input),
    call(applyPatchTool, input),
    call(memoryGetTool, input),
    call(messageTool, input),
  ];
  await Promise.all(calls.map((result) => expect(result).rejects.toThrow("outside the workspace")));
});

test("read gives lines, and says how to go on", async () => {
  const { text } = callerWith({ a: "1\n2\n3\n", empty: "", "sub/b": "" });
  expect(await text(readTool, { path: "a", limit: 3 })).toBe("1\n2\n3\n");
  expect(await text(readTool, { path: "a", offset: 2, limit: 1 })).toBe("2\n[More: offset=3]");
  expect(await text(readTool, { path: "empty" })).toBe("(empty file)");
  expect(await text(readTool, { path: "." })).toBe("a\nempty\nsub/");
  await expect(text(readTool, { path: "a", offset: 4 })).rejects.toThrow("only 3 lines");
  await expect(text(readTool, { path: "absent" })).rejects.toThrow("`absent` does not exist");
});

test("read knows an image by its bytes, and refuses one that no model takes", async () => {
  const { call, workspace } = callerWith({ "shot.txt": PNG, "large.png": PNG, "words.png": "GIF89a is a format" });
  truncateSync(join(workspace, "large.png"), 2 ** 32);
  expect(await call(readTool, { path: "shot.txt" })).toEqual({
    text: "`shot.txt` is an image of 70 bytes.",
    images: [{ mediaType: "image/png", base64: PNG.toString("base64") }],
  });
  expect(await call(readTool, { path: "words.png" })).toEqual({ text: "GIF89a is a format" });
  await expect(call(readTool, { path: "large.png" })).rejects.toThrow("is an image over 3.8 MB");
});

test("binary files, huge files and FIFOs neither hang nor fill memory", async () => {
  const { text, workspace } = callerWith({ binary: Buffer.alloc(9), huge: "é".repeat(9000) });
  truncateSync(join(workspace, "huge"), 2 ** 32);
  execFileSync("mkfifo", [join(workspace, "fifo")]);
  await expect(text(readTool, { path: "binary" })).rejects.toThrow("binary file of 9 bytes");
  expect((await text(readTool, { path: "huge" })).slice(1_000_000)).toBe("\n[Line cut. Next: offset=2]");
  await expect(text(readTool, { path: "fifo" })).rejects.toThrow("not a regular file");
  await expect(text(writeTool, { path: "fifo", content: "" })).rejects.toThrow("not a regular file");
  await expect(text(editTool, { path: "huge", oldText: "a", newText: "" })).rejects.toThrow("10 MB");
  await expect(text(messageTool, { path: "huge" })).rejects.toThrow("10 MB");
});

test("write makes folders, and keeps a file's permissions", async () => {
  const { call, workspace } = callerWith({ script: "" });
  chmodSync(join(workspace, "script"), 0o775);
  await call(writeTool, { path: "script", content: "x" });
  await call(writeTool, { path: "a/b/c", content: "é" });
  expect(textOf(workspace, "a/b/c")).toBe("é");
  expect(statSync(join(workspace, "script")).mode & 0o777).toBe(0o775);
  expect(readdirSync(workspace)).toEqual(["a", "script"]);
  await expect(call(writeTool, { path: "a", content: "" })).rejects.toThrow("is a folder");
  await expect(call(writeTool, { path: "script/x", content: "" })).rejects.toThrow("where a folder should be");
});

test.each([
  ["LF", "a\nb\nc\n", "$&\nx\nc\n"],
  ["CRLF with a byte-order mark", "\uFEFFa\r\nb\r\nc\r\n", "\uFEFF$&\r\nx\r\nc\r\n"],
  ["mixed line breaks", "a\r\nb\r\nc\n", "$&\r\nx\r\nc\n"],
])("edit keeps a file's form: %s", async (_, before, after) => {
  const { call, workspace } = callerWith({ file: before });
  await call(editTool, { path: "file", oldText: "a\nb", newText: "$&\nx" });
  expect(textOf(workspace, "file")).toBe(after);
});

test("edit refuses text that is absent, ambiguous or not UTF-8", async () => {
  const { call } = callerWith({ a: "xxx", latin: Buffer.from("xé", "latin1") });
  await expect(call(editTool, { path: "a", oldText: "y", newText: "" })).rejects.toThrow("is not in");
  await expect(call(editTool, { path: "a", oldText: "xx", newText: "" })).rejects.toThrow("more than once");
  await expect(call(editTool, { path: "latin", oldText: "x", newText: "" })).rejects.toThrow("not UTF-8");
});

test("memory_get reads only memory, within its limits", async () => {
  const contextLimits = { memoryGetDefaultLines: 2, memoryGetMaxChars: 100 };
  const config = { agents: { defaults: { workspace: "project", contextLimits } } };
  const { text } = callerWith(
    { "MEMORY.md": "1\n2\n3\n", "memory/long.md": "123456789\n".repeat(50), other: "" },
    { config },
  );
  expect(await text(memoryGetTool, { path: "MEMORY.md" })).toBe("1\n2\n[More: from=3]");
  expect(await text(memoryGetTool, { path: "MEMORY.md", from: 3 })).toBe("3\n");
  expect(await text(memoryGetTool, { path: "memory/long.md", lines: 50 })).toBe(
    `${"123456789\n".repeat(6)}[More: from=7]`,
  );
  await expect(text(memoryGetTool, { path: "memory/../other" })).rejects.toThrow("only MEMORY.md");
});

test("message shares text and a file", async () => {
  const { call, shared } = callerWith({ "out/a.bin": Buffer.from([0, 255]) });
  await call(messageTool, { text: "Here", path: "out/a.bin" });
  await expect(call(messageTool, { text: " " })).rejects.toThrow("Give text");
  expect(shared).toEqual([{ text: "Here", files: [{ name: "a.bin", base64: "AP8=" }] }]);
});
