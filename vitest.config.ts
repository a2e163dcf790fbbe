import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need PostgreSQL, a browser or real agents, and have scripts of their own.
    exclude: ["test/postgres/**", "test/browser/**", "test/agents/**"],
    globalSetup: "test/support/build.ts",
    testTimeout: 30_000,
    // End-to-end tests mostly wait, so more of them run at once than there are cores.
    maxWorkers: 4,
    // Bobbin has no module-level state, and loading it anew for each file would take a third of the time.
    isolate: false,
  },
});
