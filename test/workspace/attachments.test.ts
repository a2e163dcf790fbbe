import { existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  type Attachment,
  attachmentsDirOf,
  checkAttachments,
  hasAttachments,
  removeAttachments,
  writeAttachments,
} from "../../src/workspace/files/attachments.ts";
import { createSite, put, textOf } from "./fixture.ts";

const limits = { enabled: true, maxFiles: 3, maxFileBytes: 10, maxTotalBytes: 15, retainOnSessionKeep: false };
const relDir = attachmentsDirOf("1234");
const file = (name: string, content = "PRIVATE"): Attachment => ({ name, content });
const base64 = (content: string): Attachment => ({ name: "a", content, encoding: "base64" });

test.each<[string, Attachment[]]>([
  ["maxFiles", ["a", "b", "c", "d"].map((name) => file(name, ""))],
  ["maxFileBytes", [file("a", "PRIVATEéé")]],
  ["maxFileBytes", [base64("PRIVATE!".repeat(4))]],
  ["maxTotalBytes", [file("a"), file("b"), file("c")]],
  ["duplicate", [file("a"), file("A")]],
  ["manifest", [file(".Manifest.json")]],
  ...["../x", "a/b", "a\\b", "..", ".", "", "a\n", "x".repeat(256)].map((name): [string, Attachment[]] => [
    "plain file name",
    [file(name)],
  ]),
  ...["PRIVATE", "PRIVATE!", "YQ=a", "Y===", "YQ==YQ==", "YW\nJ", "-_-_"].map((content): [string, Attachment[]] => [
    "base64",
    [base64(content)],
  ]),
])("refuses, naming %s and no content", (rule, list) => {
  expect(() => checkAttachments(list, limits)).toThrow(rule);
  expect(() => checkAttachments(list, limits)).not.toThrow("PRIVATE");
});

test("when disabled, only an empty list passes", () => {
  expect(checkAttachments([], { ...limits, enabled: false })).toEqual([]);
  expect(() => checkAttachments([file("a")], { ...limits, enabled: false })).toThrow("attachments.enabled");
});

test("writes private files with a manifest, and removes them", async () => {
  const { workspace } = createSite();
  const checked = checkAttachments([base64("YWJj"), file("b", "1234567890")], limits);
  const receipt = await writeAttachments(workspace, relDir, checked);
  expect(receipt).toMatchObject({ count: 2, totalBytes: 13, relDir: ".openclaw/attachments/1234" });
  expect(receipt.files[0]?.sha256).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  expect(JSON.parse(textOf(workspace, relDir, ".manifest.json"))).toEqual(receipt);
  const modes = ["..", ".", "a", ".manifest.json"].map((name) => statSync(join(workspace, relDir, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o600]);
  expect(await hasAttachments(workspace, relDir)).toBe(true);
  await removeAttachments(workspace, relDir);
  expect(await hasAttachments(workspace, relDir)).toBe(false);
});

test("a failure halfway leaves no file", async () => {
  const { workspace } = createSite();
  const checked = ["a", "x".repeat(300)].map((name) => ({ name, data: Buffer.from("x") }));
  await expect(writeAttachments(workspace, relDir, checked)).rejects.toThrow("too long");
  expect(readdirSync(join(workspace, ".openclaw/attachments"))).toEqual([]);
});

test("removal follows no link", async () => {
  const { home, workspace } = createSite();
  put(home, { "outside/attachments/1234/.manifest.json": "{}" });
  symlinkSync(join(home, "outside"), join(workspace, ".openclaw"));
  expect(await hasAttachments(workspace, relDir)).toBe(false);
  await removeAttachments(workspace, relDir);
  expect(existsSync(join(home, "outside/attachments/1234/.manifest.json"))).toBe(true);
});
