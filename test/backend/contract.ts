import { expect, test } from "vitest";
import { Refusal, ShuttingDown, Unreachable } from "../../src/base/errors.ts";
import { eventually } from "../support/bot.ts";

const AWKWARD = "a\u0000b \ud83e\uddf5 \ud800 :base64: \\u0000 \"'";
const mail = (sessionKey, id, text = id) => ({ id, sessionKey, kind: "message", text, at: 1, payer: "p" });

/** What sessions and commands rely on. `open` gives the back end of each side, and the worker's name. */
export function backendContract(open) {
  test("a value that one side stores is what the other reads", async () => {
    const { front, back } = await open();
    await front.tables.blobs.set("a", AWKWARD);
    await front.tables.blobs.setMany([
      ["b", "2"],
      ["blobs:a", "3"],
    ]);
    expect(await back.tables.blobs.getMany(["b", "missing", "a", "blobs:a"])).toEqual(["2", undefined, AWKWARD, "3"]);
    expect(await back.tables.directory.get("a")).toBeUndefined();
    await back.tables.blobs.delete("a", "missing", "blobs:a");
    expect(await front.tables.blobs.all()).toEqual([["b", "2"]]);
  });

  test("a table of several pages is read whole", async () => {
    const { front } = await open();
    await front.tables.watermarks.setMany(Array.from({ length: 2500 }, (_, n) => [`k${n}`, n]));
    expect(new Set((await front.tables.watermarks.all()).map(([, n]) => n)).size).toBe(2500);
  });

  test("a record whose time is up is gone, and pruning keeps the rest", async () => {
    const { front } = await open();
    await front.tables.seen.set("brief", true, 1);
    await front.tables.seen.setMany([["lasting", true]], 600_000);
    await eventually(async () => (await front.tables.seen.get("brief")) === undefined);
    await front.prune();
    expect(await front.tables.seen.all()).toEqual([["lasting", true]]);
  });

  test("mail arrives whole, and in order for each session", async () => {
    const { front, back, worker } = await open();
    const received = [];
    await back.mailbox.receive(worker, async (arrived) => void received.push(arrived));
    const sent = Array.from({ length: 60 }, (_, n) => mail(`session ${n % 3}`, `m${n}`, AWKWARD));
    for (const each of sent) await front.mailbox.send(worker, each);
    await eventually(() => received.length >= sent.length);
    for (const key of ["session 0", "session 1", "session 2"]) {
      const ofSession = ({ sessionKey }) => sessionKey === key;
      expect(received.filter(ofSession)).toEqual(sent.filter(ofSession));
    }
  });

  test("mail that is sent before its worker listens waits for it", async () => {
    const { front, back, worker } = await open();
    const received = [];
    const sending = front.mailbox.send(worker, mail("s", "early"));
    await back.mailbox.receive(worker, async ({ id }) => void received.push(id));
    await sending;
    await eventually(() => received.length > 0);
    expect(received).toEqual(["early"]);
  });

  test("signals of any size reach both sides, once and in order", async () => {
    const { front, back } = await open();
    const heard = { front: [], back: [] };
    front.bus.subscribe("posted", ({ id }) => heard.front.push(id));
    back.bus.subscribe("posted", ({ id }) => heard.back.push(id));
    await front.tables.meta.get("format");
    const ids = ["same", "same", "x".repeat(100_000) + AWKWARD, "last"];
    for (const id of ids) back.bus.publish("posted", { id });
    await eventually(() => heard.front.length >= ids.length);
    expect(heard).toEqual({ front: ids, back: ids });
  });

  test("a call gives its value, passes a refusal on, and fails where nobody serves", async () => {
    const { front, back, worker } = await open();
    const remote = front.bus.remote(`worker/${worker}`);
    await expect(remote.double({ text: "" })).rejects.toBeInstanceOf(Unreachable);
    back.bus.serve(`worker/${worker}`, {
      double: async ({ text }) => text + text,
      refuse: async () => Promise.reject(new Refusal("No, and here is why.")),
    });
    await eventually(async () => (await front.liveWorkers()).includes(worker));
    const large = "é".repeat(1_000_000);
    expect((await remote.double({ text: large })) === large + large).toBe(true);
    const refusal = await remote.refuse({}).catch((error) => error);
    expect([refusal.constructor, refusal.message]).toEqual([Refusal, "No, and here is why."]);
  });

  test("a worker reaches itself as soon as it serves, and does not take its own stop for a refusal", async () => {
    const { back, worker } = await open();
    back.bus.serve(`worker/${worker}`, {
      echo: async ({ text }) => text,
      stop: async () => Promise.reject(new ShuttingDown()),
    });
    const own = back.bus.remote(`worker/${worker}`);
    expect(await own.echo({ text: "here" })).toBe("here");
    await expect(own.stop({})).rejects.toBeInstanceOf(ShuttingDown);
  });
}
