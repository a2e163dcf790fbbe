import { defineConfig } from "vitest/config";

/** The file's name keeps it out of `npm test`: it needs the registry. */
export default defineConfig({
  test: {
    include: ["test/package/*.slow.ts"],
    testTimeout: 30 * 60_000,
    hookTimeout: 5 * 60_000,
    reporters: "verbose",
  },
});
