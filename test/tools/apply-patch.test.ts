import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyPatchTool } from "../../src/tools/builtin/apply-patch.ts";
import { createSite, put, textOf } from "../workspace/fixture.ts";
import { createCaller } from "./fixture.ts";

type Files = Record<string, string>;

function prepare(files: Files): { apply(input: string): Promise<string>; contents(): Files } {
  const site = createSite();
  put(site.workspace, files);
  const contentOf = (name: string): string =>
    statSync(join(site.workspace, name)).isFile() ? textOf(site.workspace, name) : "/";
  return {
    apply: (input) => createCaller(site).text(applyPatchTool, { input }),
    contents: () =>
      Object.fromEntries(
        readdirSync(site.workspace, { recursive: true, encoding: "utf8" }).map((name) => [name, contentOf(name)]),
      ),
  };
}

const envelope = (body: string): string => `*** Begin Patch\n${body}\n*** End Patch\n`;

test.each<[string, Files, string, Files]>([
  [
    "a diff with wrong counts",
    { f: "a\nb\n\nc\n" },
    "--- a/f\n+++ b/f\n@@ -7,1 +7,9 @@\n a\n-b\n+B\n\n c\n\n",
    { f: "a\nB\n\nc\n" },
  ],
  ["a fenced diff with no numbers", { f: "a\nb\n" }, "```diff\n--- f\n+++ f\n@@\n-b\n+B\n```", { f: "a\nB\n" }],
  [
    "a diff that adds and deletes",
    { old: "x\n" },
    "--- /dev/null\n+++ b/d/new\n@@ -0,0 +1 @@\n+y\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
    { d: "/", "d/new": "y\n" },
  ],
  ["git's rename", { f: "x" }, "diff --git a/f b/g\nsimilarity index 100%\nrename from f\nrename to g\n", { g: "x" }],
  [
    "a diff with no final line break",
    { f: "a" },
    "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n",
    { f: "b\n" },
  ],
  [
    "a diff on CRLF with a byte-order mark",
    { f: "\uFEFFa\r\nb\r\n" },
    "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n",
    { f: "\uFEFFA\r\nb\r\n" },
  ],
  [
    "an envelope that adds, moves and deletes",
    { f: "a\nb\n", old: "" },
    envelope("*** Add File: new\n+x\n*** Update File: f\n*** Move to: g\n@@\n a\n-b\n+B\n*** Delete File: old"),
    { new: "x\n", g: "a\nB\n" },
  ],
  [
    "an envelope with anchors",
    { f: "one:\n x\ntwo:\n x\n y\n" },
    envelope("*** Update File: f\n@@ two:\n- x\n+ X\n\n@@ two:\n- y\n+ Y"),
    { f: "one:\n x\ntwo:\n X\n Y\n" },
  ],
  [
    "an envelope at the end of a file",
    { f: "x\r\nx\r\n" },
    envelope("*** Update File: f\n-x\n+y\n*** End of File"),
    { f: "x\r\ny\r\n" },
  ],
  [
    "an envelope with loose context",
    { f: "\ta  \nb" },
    envelope("*** Update File: f\n@@\n a\n+c\n*** Update File: f\n@@\n+d"),
    { f: "\ta  \nc\nb\nd" },
  ],
])("applies %s", async (_, before, input, after) => {
  const { apply, contents } = prepare(before);
  await apply(input);
  expect(contents()).toEqual(after);
});

const FIRST = "*** Update File: f\n-a\n+A\n*** Add File: d/new\n+x";

test.each([
  ["does not match", envelope(`${FIRST}\n*** Update File: g\n-absent`)],
  ["does not match", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-absent\n+x\n"],
  ["must start with", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\nlost its space\n+more\n"],
  ["exists already", envelope(`${FIRST}\n*** Add File: g\n+x`)],
  ["does not exist", envelope(`${FIRST}\n*** Delete File: absent`)],
  ["git's own", envelope(`${FIRST}\n*** Add File: .git/hooks/pre-commit\n+x`)],
  ["where a folder should be", envelope(`${FIRST}\n*** Add File: d/new/deeper\n+x`)],
  ["End Patch", `*** Begin Patch\n${FIRST}`],
  ["lines above them", "@@ -1 +1 @@\n-a\n+A\n"],
  ["changes no file", "Please fix it"],
])("changes nothing, and says: %s", async (reason, input) => {
  const { apply, contents } = prepare({ f: "a\n", g: "b\n" });
  await expect(apply(input)).rejects.toThrow(reason);
  expect(contents()).toEqual({ f: "a\n", g: "b\n" });
});
