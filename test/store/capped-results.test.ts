import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { renameSqueezes } from "../../src/store/migrations/capped-results.ts";
import { SHAPES } from "../../src/store/shapes.ts";

test("an upgrade renames each squeeze, also after damage that a reset has left behind", async () => {
  const key = "agent:main:main";
  const at = (index) => `${sessionIdOf(key)}/${index}`;
  const rows = { [at(0)]: { kind: "resumed" }, [at(1)]: { kind: "squeeze" }, [at(41)]: { kind: "squeeze" } };
  const entries = {
    getMany: async (ids) => ids.map((id) => SHAPES.entries.safeParse(rows[id]).data),
    set: async (id, entry) => void Object.assign(rows, { [id]: entry }),
  };
  await renameSqueezes({ sessions: { values: async () => [{ key, firstEntry: 40 }] }, entries });
  expect(Object.values(rows).map(({ kind }) => kind)).toEqual([
    "resumed",
    "tool-results-capped",
    "tool-results-capped",
  ]);
});
