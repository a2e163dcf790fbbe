import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const RESTRICTED = "lint/style/noRestrictedImports";
const CYCLE = "lint/suspicious/noImportCycles";

/** A file, what it imports, and the rule that must refuse it. */
const CASES = [
  ["src/sessions/discord.ts", "discord.js", RESTRICTED],
  ["src/sessions/front.ts", "../discord/allowed.ts", RESTRICTED],
  ["src/sessions/model.ts", "@ai-sdk/openai", RESTRICTED],
  ["src/discord/command.ts", "../../commands/allowed.ts", RESTRICTED],
  ["src/runtimes/bin.ts", "../../bin/run.ts", RESTRICTED],
  ["src/hen.ts", "./egg.ts", CYCLE],
  ["src/egg.ts", "./hen.ts", CYCLE],
  ["src/discord/allowed.ts", "discord.js"],
  ["src/runtimes/allowed.ts", "@ai-sdk/openai"],
  ["commands/allowed.ts", "../src/discord/allowed.ts"],
];

test("the linter refuses an import across the layers, and a cycle", () => {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  copyFileSync("biome.json", join(folder, "biome.json"));
  for (const [file, imported] of CASES) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), `import { it as other } from "${imported}";\nexport const it = () => other;\n`);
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
