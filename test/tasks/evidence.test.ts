import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { QUIET_MS, reconcileEvidence } from "../../src/tasks/evidence.ts";

test.each([
  [5 * SECOND, QUIET_MS - 5 * SECOND],
  [QUIET_MS, 0],
])("the %d ms that planning takes count as quiet", async (planningMs, left) => {
  let now = 0;
  const host = {
    clock: { now: () => now },
    settings: { config: { projects: { shop: {} } } },
    store: { tasks: { find: async () => ({ project: "shop", size: { files: 1 }, sessions: [], since: 0 }) } },
    sessions: { findAll: async () => [{}] },
    background: { cancel: async () => undefined },
  };
  async function plan() {
    now += planningMs;
    return { version: "one" };
  }
  expect(await reconcileEvidence(host, [{ name: "proof", plan }], "task")).toBe(left);
});
