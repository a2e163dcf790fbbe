import { defineConfig } from "vitest/config";
import { IN_PROCESS } from "../support/vitest-defaults.ts";

export default defineConfig({
  test: {
    ...IN_PROCESS,
    include: ["test/postgres/*.test.ts"],
    globalSetup: "test/support/build.ts",
    setupFiles: "test/postgres/set-up.ts",
    testTimeout: 120_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
