import { defineConfig } from "vitest/config";

const SLOW = "test/**/*.slow.test.ts";
/** These need PostgreSQL, a browser or real agents, and have scripts of their own. */
const APART = ["test/postgres/**", "test/browser/**", "test/agents/**"];

const project = (name: string, include: string[], exclude: string[], testTimeout: number) => ({
  test: {
    name,
    include,
    exclude,
    testTimeout,
    // Bobbin has no module-level state, and loading it anew for each file would take a third of the time.
    isolate: false,
  },
});

export default defineConfig({
  test: {
    projects: [
      project("quick", ["test/**/*.test.ts"], [...APART, SLOW], 60_000),
      project("slow", [SLOW], APART, 180_000),
    ],
    globalSetup: "test/support/build.ts",
    // End-to-end tests mostly wait, so more of them run at once than there are cores.
    maxWorkers: 4,
  },
});
