import { expect, test } from "vitest";
import { Semaphore } from "../../src/base/semaphore.ts";
import { lineOf, placeIn } from "../../src/domain/line.ts";

const queued = (key, since, order, waits) => ({ key, state: "queued", queued: { since, order }, waits });

test("only work that can go on uses up the limit, and only work that could start stands in line", () => {
  const line = lineOf([
    { state: "working" },
    { state: "queued", waits: [{ on: "race" }] },
    { state: "waiting-for-person" },
    { state: "working", isLeftOver: true },
    { state: "queued", waits: [{ on: "limit" }] },
    queued("follower", 1, 1, [{ on: "task" }]),
    queued("third", 3, 2),
    queued("second", 2, 4, [{ on: "queue", place: 2 }]),
    queued("first", 2, 3),
  ]);
  expect(line).toMatchObject({ atWork: 2, notReady: 1 });
  expect(line.ready.map(({ key }) => key)).toEqual(["first", "second", "third"]);
  const placesAt = (limit) => line.ready.map((_, index) => placeIn(line, index, limit));
  expect([1, 2, 3, 5].map(placesAt)).toEqual([
    [1, 2, 3],
    [1, 2, 3],
    [0, 1, 2],
    [0, 0, 0],
  ]);
});

test("a turn that waits for an approval keeps its place, as it keeps its process", () => {
  expect(lineOf([{ state: "waiting-for-person", awaitsApproval: true }]).atWork).toBe(1);
});

test("people take turns at a semaphore, and one who gives up takes no slot", async () => {
  const slots = new Semaphore(0);
  const served = [];
  const leaving = new AbortController();
  const left = slots.take(leaving.signal, "c");
  const waits = ["a1", "a2", "a3", "a4", "b1", "b2"].map(async (name) => {
    await slots.take(new AbortController().signal, name[0]);
    served.push(name);
    slots.give();
  });
  leaving.abort(new Error("stopped"));
  await expect(left).rejects.toThrow("stopped");
  slots.resize(1);
  await Promise.all(waits);
  expect(served).toEqual(["a1", "b1", "a2", "b2", "a3", "a4"]);
});
