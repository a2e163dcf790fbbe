import { defineConfig } from "vitest/config";

/** The files' names keep them out of `npm test`: they need the user and the toolchains that `run.mjs` gives them. */
export default defineConfig({
  test: {
    include: ["test/repos/*.{online,offline}.ts"],
    testTimeout: 10 * 60_000,
    hookTimeout: 60_000,
    reporters: "verbose",
    cache: false,
  },
});
