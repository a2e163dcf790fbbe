// Compiles into dist/ unless it is up to date. It is plain JavaScript because it runs before anything is built.
// Types are `npm run typecheck`'s business.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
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

/**
 * Node finds, reads and links each module on its own, which is a large part of a start. So the command is joined, with
 * zod's hundred modules, into a few files. What it imports on demand stays in chunks of its own.
 */
async function bundleCommand() {
  const { build } = await import("rolldown");
  await build({
    input: "dist/bin/bobbin.js",
    platform: "node",
    external: (id) => id !== "zod" && !id.startsWith(".") && !isAbsolute(id),
    // V8 keeps each file's text in memory, and at two bytes a character if it holds one emoji.
    output: { dir: "dist/bin", chunkFileNames: "chunks/[name]-[hash].js", charset: "ascii", comments: false },
  });
  copyFileSync("node_modules/zod/LICENSE", "dist/bin/chunks/zod.LICENSE");
}

const sources = fingerprint([
  ...PROJECTS,
  "scripts/build.mjs",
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
await bundleCommand();
writeFileSync(STAMP, sources);
