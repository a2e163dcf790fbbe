import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LAYERS } from "../scripts/layers.ts";

const RESTRICTED = "lint/style/noRestrictedImports";
const CYCLE = "lint/suspicious/noImportCycles";

/** A file, what it imports, and the rule that must refuse it. A `.type.ts` file imports only a type. */
const CASES = [
  ["src/host/discord.ts", "discord.js", RESTRICTED],
  ["src/host/front.ts", "../discord/allowed.ts", RESTRICTED],
  ["src/host/feature.ts", "../tasks/allowed.ts", RESTRICTED],
  ["src/host/model.ts", "@ai-sdk/openai", RESTRICTED],
  ["src/host/table.ts", "keyv", RESTRICTED],
  ["src/store/server.ts", "pg", RESTRICTED],
  ["src/domain/settings.ts", "../config/allowed.ts", RESTRICTED],
  ["src/discord/command.ts", "../../commands/allowed.ts", RESTRICTED],
  ["src/runtimes/bin.ts", "../../bin/run.ts", RESTRICTED],
  ["src/base/hen.ts", "./egg.ts", CYCLE],
  ["src/base/egg.ts", "./hen.ts", CYCLE],
  ["src/base/hen.type.ts", "./egg.type.ts", CYCLE],
  ["src/base/egg.type.ts", "./hen.type.ts", CYCLE],
  ["src/host/front.type.ts", "../discord/allowed.ts", RESTRICTED],
  ["src/discord/allowed.ts", "discord.js"],
  ["src/runtimes/allowed.ts", "@ai-sdk/openai"],
  ["src/store/postgres/allowed.ts", "pg"],
  ["src/tasks/allowed.ts", "../host/allowed.ts"],
  ["commands/allowed.ts", "../src/discord/allowed.ts"],
];

test("every folder of src/ has its place among the layers", () => {
  expect(LAYERS).toEqual(expect.arrayContaining(readdirSync("src")));
});

test("the linter refuses an import across the layers, and a cycle, also of types", () => {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const file of ["biome.json", "scripts/layers.biome.json"]) cpSync(file, join(folder, file));
  for (const [file, imported] of CASES) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    const source = file.endsWith(".type.ts")
      ? `import type { It as Other } from "${imported}";\nexport type It = Other[];\n`
      : `import { it as other } from "${imported}";\nexport const it = () => other;\n`;
    writeFileSync(join(folder, file), source);
  }

  const biome = resolve("node_modules/.bin/biome");
  const args = ["lint", "--vcs-enabled=false", "--reporter=github", "."];
  const { status, stdout } = spawnSync(biome, args, { cwd: folder, encoding: "utf8" });
  const found = [...stdout.matchAll(/^::error title=(.+?),file=.*?((?:src|commands)\/.+?),/gm)];
  expect(found.map(([, rule, file]) => `${file} ${rule}`).sort()).toEqual(
    CASES.flatMap(([file, , rule]) => (rule ? `${file} ${rule}` : [])).sort(),
  );
  expect(status).toBe(1);
});
