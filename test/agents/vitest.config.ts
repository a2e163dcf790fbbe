import { defineConfig } from "vitest/config";

/** The file's name keeps it out of `npm test`: it must run only in the namespace that `run.mjs` makes. */
export default defineConfig({
  test: {
    include: ["test/agents/*.offline.ts"],
    testTimeout: 240_000,
    hookTimeout: 90_000,
    reporters: "verbose",
    maxWorkers: 2,
  },
});
