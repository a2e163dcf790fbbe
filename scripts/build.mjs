// Compiles into dist/ unless it is up to date. It is plain JavaScript because it runs before anything is built.
// Types are `npm run typecheck`'s business.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const COMPILER = "node_modules/typescript/bin/tsc";
const PROJECTS = ["tsconfig.json", "playground/demo/page/tsconfig.json"];
const STAMP = "dist/.sources";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const folders = JSON.parse(readFileSync("tsconfig.json", "utf8")).include;

function filesIn(folder, extension) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names.filter((name) => name.endsWith(extension)).map((name) => join(folder, name));
}

/** By content, since a copy or a checkout changes every file's time. */
function fingerprint(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

/** What is left of a deleted source would otherwise be packed. */
function removeOrphans() {
  for (const file of folders.flatMap((folder) => filesIn(join("dist", folder), ".js"))) {
    if (!existsSync(file.replace(/^dist.(.*)js$/, "$1ts"))) rmSync(file);
  }
}

const sources = fingerprint([
  ...PROJECTS,
  "scripts/build.mjs",
  "scripts/bundle-command.mjs",
  "node_modules/zod/package.json",
  ...folders.flatMap((folder) => filesIn(folder, ".ts").sort()),
]);
if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === sources) process.exit();

if (!existsSync(COMPILER)) {
  console.error("Bobbin needs building, and the compiler is not installed. Run `npm ci`, without --omit=dev.");
  process.exit(1);
}
rmSync(STAMP, { force: true });
for (const project of PROJECTS) {
  // Standard output is left to the caller: `npm pack --json`, or the bot's log.
  const { status } = spawnSync(process.execPath, [COMPILER, "--noCheck", "-p", project], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
removeOrphans();
await (await import("./bundle-command.mjs")).bundleCommand();
writeFileSync(STAMP, sources);
