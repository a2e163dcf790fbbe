// Node finds, reads and links each module on its own, which is a large part of a start. So the compiled command is
// joined, with zod's hundred modules, into a few files. What it imports on demand stays in chunks of its own.
import { copyFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { build } from "rolldown";

const ENTRY = "dist/bin/bobbin.js";
const CHUNKS = "dist/bin/chunks";

/** The steps of a start, in order. Each is one chunk, with all that it imports and no earlier step has. */
const START = {
  settings: ["dist/src/config/load.js"],
  host: ["dist/bin/run.js"],
  front: ["dist/src/discord/front.js", "dist/bin/front-features.js"],
};

/** The CommonJS packages of a start. For an `import`, Node would first scan all their code for its exports. */
const REQUIRED = ["discord.js", "dotenv", "json5", "pino"];
const WRAPPER = /^\0require:(.*)\.cjs$/;

const requireCommonJs = {
  name: "require-commonjs",
  resolveId(id, importer) {
    if (REQUIRED.includes(id)) return WRAPPER.test(importer) ? { id, external: true } : `\0require:${id}.cjs`;
  },
  load: (id) => (WRAPPER.test(id) ? id.replace(WRAPPER, 'module.exports = require("$1");') : undefined),
};

/** Names the chunk of a module that a start loads. The entry's own imports stay apart, so that `--help` is instant. */
function chunkNamer() {
  const chunks = new Map();
  return (moduleId, graph) => {
    const claim = (id, chunk) => {
      if (chunks.has(id)) return;
      chunks.set(id, chunk);
      for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) claim(imported, chunk);
    };
    claim(resolve(ENTRY), null);
    for (const [chunk, files] of Object.entries(START)) for (const file of files) claim(resolve(file), chunk);
    return chunks.get(moduleId);
  };
}

export async function bundleCommand() {
  await build({
    input: ENTRY,
    platform: "node",
    plugins: [requireCommonJs],
    external: (id) => !["zod", ...REQUIRED].includes(id) && !id.startsWith(".") && !isAbsolute(id),
    preserveEntrySignatures: false,
    output: {
      dir: "dist/bin",
      chunkFileNames: "chunks/[name]-[hash].js",
      codeSplitting: { groups: [{ debugName: "start", name: chunkNamer(), includeDependenciesRecursively: false }] },
      // V8 keeps each file's text in memory, and at two bytes a character if it holds one emoji.
      charset: "ascii",
      comments: false,
    },
  });
  copyFileSync("node_modules/zod/LICENSE", `${CHUNKS}/zod.LICENSE`);
}
