import { defineConfig } from "vitest/config";

/** The files' names keep them out of `npm test`: they need a Gitea from conda-forge, and GitHub's description from npm. */
export default defineConfig({
  test: {
    include: ["test/forge/*.forge.ts"],
    globalSetup: ["test/support/build.ts", "test/forge/set-up.ts"],
    testTimeout: 120_000,
    isolate: false,
    maxWorkers: 2,
  },
});
