import { expect, test } from "vitest";
import { dieAtEvery } from "./scenario.ts";

test("a crash after any write to the store loses nothing and repeats nothing (1 of 3)", async () => {
  expect((await dieAtEvery("write", { part: 1, of: 3 })).length).toBeGreaterThan(25);
}, 600_000);
