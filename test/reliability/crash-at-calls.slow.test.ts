import { expect, test } from "vitest";
import { dieAtEvery } from "./scenario.ts";

test.each([
  ["never arrived", "call"],
  ["took effect", "applied call"],
])("a crash at any call to Discord that %s loses nothing and repeats nothing", { timeout: 600_000 }, async (_, at) => {
  expect((await dieAtEvery(at)).length).toBeGreaterThan(15);
});
