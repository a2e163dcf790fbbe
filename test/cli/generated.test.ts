import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generatedFiles } from "../../scripts/generated.ts";
import { loadSettings } from "../../src/config/load.ts";

const read = (path) => readFileSync(path, "utf8");

test.each(Object.entries(generatedFiles(read)).map(([path, text]) => ({ path, text })))(
  "$path is up to date",
  ({ path, text }) => expect(read(path), "Run `npm run generate`").toBe(text),
);

test("the reference explains every key", () => {
  expect(read("docs/configuration.md").match(/^\|.*\| +\|$/gm)).toBeNull();
});

test("the reference's examples load, with every line of .env.example turned on", () => {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), read(".env.example").replace(/^# (?=\w+=)/gm, ""));
  const examples = [...read("docs/configuration.md").matchAll(/```json5\n(.*?)```/gs)];
  expect(examples.length).toBeGreaterThan(0);
  for (const [, example] of examples) {
    writeFileSync(join(folder, "bobbin.json5"), example);
    expect(loadSettings(folder, { ANTHROPIC_API_KEY: "key" }).env.BOBBIN_WORKER).toBe("worker-1");
  }
});

test("the lockfile names no registry", () => {
  expect(read("package-lock.json")).not.toContain('"resolved"');
});
