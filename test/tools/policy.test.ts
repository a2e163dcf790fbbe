import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILT_IN_TOOLS } from "../../src/tools/builtin/index.ts";
import { allowedTools } from "../../src/tools/policy.ts";

const TOOL_NAMES = BUILT_IN_TOOLS.map(({ name }) => name);
const SEEDED = { seed: 8, numRuns: 300 };
const pattern = fc.oneof(
  fc.constantFrom(...TOOL_NAMES, ...new Set(BUILT_IN_TOOLS.map(({ group }) => `group:${group}`))),
  fc.constantFrom("*", "sessions_*", "*e*", "group:*", "READ", "browser"),
  fc.string({ maxLength: 5 }),
);
const patterns = fc.array(pattern, { maxLength: 5 });
const step = fc.record({ key: fc.string(), allow: patterns, deny: patterns }, { requiredKeys: ["key"] });
const policies = fc.record({
  profile: fc.constantFrom("minimal", "messaging", "coding", "full"),
  profileKey: fc.constant("tools"),
  alsoAllow: patterns,
  steps: fc.array(step, { maxLength: 3 }),
  depth: fc.nat(5),
  maxSpawnDepth: fc.integer({ min: 1, max: 5 }),
});
const toolsOf = (policy) => allowedTools(BUILT_IN_TOOLS, policy).map(({ name }) => name);

test("adding a rule anywhere in the chain, or a level of depth, never widens the tools", () => {
  const property = fc.property(policies, step, fc.nat(3), (policy, added, at) => {
    const before = toolsOf(policy);
    for (const change of [{ steps: policy.steps.toSpliced(at, 0, added) }, { depth: policy.depth + 1 }]) {
      expect(toolsOf({ ...policy, ...change }).filter((tool) => !before.includes(tool))).toEqual([]);
    }
  });
  fc.assert(property, SEEDED);
});

test("deny wins over every allow", () => {
  const property = fc.property(policies, fc.constantFrom(...TOOL_NAMES), (policy, tool) => {
    const steps = [{ key: "a", allow: [tool], deny: [tool.toUpperCase()] }, ...policy.steps];
    expect(toolsOf({ ...policy, alsoAllow: [tool], steps })).not.toContain(tool);
  });
  fc.assert(property, SEEDED);
});
