import { promisify } from "node:util";
import { expect, test } from "vitest";
import { sharedLookup } from "../../src/workspace/sandbox/shared-lookup.ts";
import { eventually } from "../support/eventually.ts";

test("a burst of connections asks the resolver once, and a failure is not kept", async () => {
  const found = [{ address: "192.0.2.1", family: 4 }];
  let asked = 0;
  const lookup = promisify(sharedLookup((_, __, done) => done(++asked === 1 ? new Error("EAI_AGAIN") : null, found)));
  const ask = (host) => lookup(host, { all: true });

  await expect(ask("registry.test")).rejects.toThrow("EAI_AGAIN");
  await eventually(() => ask("registry.test"));
  expect(await Promise.all(Array.from({ length: 50 }, () => ask("registry.test")))).toEqual(Array(50).fill(found));
  expect(asked).toBe(2);
  await ask("other.test");
  expect(asked).toBe(3);
});
