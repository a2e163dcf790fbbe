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

const REQUIRED_DISCORD = "\0discord.cjs";

/** For an `import`, Node would first scan discord.js and all that it re-exports for their names. */
const requireDiscord = {
  name: "require-discord",
  resolveId(id, importer) {
    if (id === "discord.js") return importer === REQUIRED_DISCORD ? { id, external: true } : REQUIRED_DISCORD;
  },
  load: (id) => (id === REQUIRED_DISCORD ? 'module.exports = require("discord.js");' : undefined),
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
    plugins: [requireDiscord],
    external: (id) => !["zod", "discord.js"].includes(id) && !id.startsWith(".") && !isAbsolute(id),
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
