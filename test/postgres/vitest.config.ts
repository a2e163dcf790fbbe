import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/postgres/*.test.ts"],
    globalSetup: "test/support/build.ts",
    setupFiles: "test/postgres/set-up.ts",
    testTimeout: 120_000,
    hookTimeout: 60_000,
    isolate: false,
    maxWorkers: 2,
  },
});
