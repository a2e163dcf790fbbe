import { defineConfig } from "vitest/config";
import { IN_PROCESS } from "./test/support/vitest-defaults.ts";

const SLOW = "test/**/*.slow.test.ts";
/** These need PostgreSQL, a browser or real agents, and have scripts of their own. */
const APART = ["test/postgres/**", "test/browser/**", "test/agents/**"];

const project = (name: string, include: string[], exclude: string[], testTimeout: number) => ({
  test: { ...IN_PROCESS, name, include, exclude, testTimeout },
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
