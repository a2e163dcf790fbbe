import { defineConfig } from "vitest/config";
import { IN_PROCESS } from "../support/vitest-defaults.ts";

/** The files' names keep them out of `npm test`: they need a Gitea from conda-forge, and GitHub's description from npm. */
export default defineConfig({
  test: {
    ...IN_PROCESS,
    include: ["test/forge/*.forge.ts"],
    globalSetup: ["test/support/build.ts", "test/forge/set-up.ts"],
    testTimeout: 120_000,
    maxWorkers: 2,
  },
});
