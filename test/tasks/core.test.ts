import fc from "fast-check";
import { expect, test } from "vitest";
import { ACTIONS } from "../../src/domain/actions.ts";
import { checkOf } from "../../src/domain/change.ts";
import { descriptionOf, newTask, TASK_STATES } from "../../src/domain/task.ts";
import { whyNotNow } from "../../src/domain/task-actions.ts";
import { statusOf } from "../../src/domain/task-status.ts";
import { transition } from "../../src/domain/task-transition.ts";
import { lookAtEarlier } from "../../src/tasks/chains/earlier.ts";

const by = { id: "7", name: "ada" };
const worktree = { path: "/worktrees/t1", repository: "/shop", branch: "bobbin/t1", base: "c0" };
const NEW = newTask({ key: "s1", worker: "local", project: "shop" }, worktree, "c0", "base", 0);
const after = (task, ...events) => events.reduce((last, event) => transition(last, event, 1), task);
const snapshotOf = (tree, from = "c0") => ({
  from,
  tree,
  size: { files: tree === "base" ? 0 : 1, added: 0, removed: 0, largest: [] },
});
const operationOf = (kind, sessionKey = "s1") => ({ kind, id: kind, sessionKey, by, how: "merge" });
const MERGED = { type: "merged", merged: { branch: "main", subject: "Fix", by } };

const open = after(NEW, { type: "set-up" }, { type: "snapshot", snapshot: snapshotOf("a") });
const IN_STATE = {
  preparing: NEW,
  waiting: after(NEW, { type: "wait-began", wait: { on: "race" } }),
  open,
  shipping: after(open, { type: "operation", operation: operationOf("ship") }),
  proposed: after(open, { type: "observed", observed: { proposal: "mergeable" } }),
  merged: after(open, { type: "moved", snapshot: snapshotOf("base", "c1") }, MERGED),
  discarded: after(open, { type: "removed", by: "ada", baseTree: "base" }),
};

const COLUMNS = {
  ...IN_STATE,
  "open, in a turn": after(open, { type: "observed", observed: { activity: "working" } }),
  "open, being updated": after(open, { type: "operation", operation: operationOf("update") }),
};
// One letter for each of the columns above: y is allowed.
const ALLOWED = {
  "plan.require": "y.y.yy. yy",
  "task.retry-setup": "y...... ..",
  "task.diff": "yyyyy.. yy",
  "task.check": "..y.y.. ..",
  "task.stop-check": "yyyyyyy yy",
  "task.fix-base": "..y.y.. yy",
  "task.undo": "..y.y.. ..",
  "task.redo": "..y.y.. ..",
  "task.update": "..y.y.. ..",
  "task.leave-chain": "yyy.... ..",
  "task.hand-over": "yyy.yy. ..",
  "task.discard": "yyy.yyy yy",
  "task.restore": "......y ..",
  "task.ship": "..y.y.. ..",
  "pull-request.merge": "....y.. ..",
  "pull-request.resolve": "....y.. ..",
  "review.start": "..y.y.. ..",
};

test("every state against every action", () => {
  expect(Object.values(IN_STATE).map(({ state }) => state)).toEqual(TASK_STATES);
  expect(Object.keys(IN_STATE)).toEqual(TASK_STATES);
  for (const action of Object.keys(ACTIONS)) {
    const row = Object.values(COLUMNS).map((task) => (whyNotNow(task, action) ? "." : "y"));
    expect(row.join(""), action).toBe((ALLOWED[action] ?? "yyyyyyy yy").replace(" ", ""));
  }
});

test.each([
  ["preparing", "not set up"],
  ["waiting", "not started"],
  ["shipping", "being shipped"],
  ["merged", "is merged"],
  ["discarded", "Tap Restore"],
  ["open, in a turn", "A turn is running"],
  ["open, being updated", "still moving"],
])("a ship that is refused while %s says why", (column, words) => {
  expect(whyNotNow(COLUMNS[column], "task.ship")).toContain(words);
});

test("the end of one wait leaves the others, and the status words the foremost", () => {
  const observed = { activity: "working", waiting: [{ on: "limit", until: 5000 }] };
  const task = after(IN_STATE.waiting, { type: "wait-began", wait: { on: "task" } }, { type: "observed", observed });
  const ends = ["race", "task"].map((on) => ({ type: "wait-ended", on }));
  expect([0, 1, 2].map((ended) => statusOf(after(task, ...ends.slice(0, ended))).words)).toEqual([
    "Waiting for the race to start",
    "Waiting for another task",
    "Waiting for a usage limit to reset <t:5:R>",
  ]);
  expect(after(task, ...ends, { type: "observed", observed: {} }).state).toBe("preparing");
});

test("a follower that was stopped says so, also once it has moved, and waits again at a message", () => {
  const stop = { type: "turn-ended", ending: { status: "error", stopped: true } };
  const stopped = after(NEW, { type: "wait-began", wait: { on: "task" } }, stop);
  const moved = after(
    stopped,
    { type: "moved", snapshot: snapshotOf("base", "c1") },
    { type: "wait-ended", on: "task" },
  );
  const written = after(stopped, { type: "observed", observed: { activity: "working" } });
  expect([stopped, moved, written].map((task) => statusOf(task).words)).toEqual([
    "Stopped",
    "Stopped",
    "Waiting for another task",
  ]);
});

test("half-done work stays half done through an update, a redo and a restore, and an undo takes it back", () => {
  const failed = after(
    open,
    { type: "snapshot", snapshot: snapshotOf("b"), turn: { id: "second", sessionKey: "s1" } },
    { type: "turn-ended", ending: { status: "error" } },
  );
  const moved = (task, kind, snapshot, last = { type: "operation-ended" }) =>
    after(task, { type: "operation", operation: operationOf(kind) }, { type: "moved", snapshot }, last);
  const undone = moved(failed, "undo", snapshotOf("a"), { type: "step-taken", direction: "undo" });
  const discarded = after(failed, { type: "removed", by: "ada", baseTree: "base" });
  const tasks = [
    moved(failed, "update", snapshotOf("c", "c1")),
    undone,
    moved(undone, "redo", snapshotOf("b"), { type: "step-taken", direction: "redo" }),
    after(moved(discarded, "restore", snapshotOf("b")), { type: "restored" }),
  ];
  expect(tasks.map((task) => statusOf(task).name)).toEqual(["turn-failed", "ready", "turn-failed", "turn-failed"]);
});

test("no follower starts on files in which a conflict is still marked", async () => {
  const look = (earlier) => {
    const store = { tasks: { find: async () => earlier }, sessions: { find: async () => undefined } };
    return lookAtEarlier({ store }, NEW, { task: earlier.id, merges: 0, state: "pending" });
  };
  expect((await look(open)).state).toBe("ready");
  expect(await look({ ...open, conflicts: ["a.txt"] })).toMatchObject({
    state: "stuck",
    reason: "Its card says: Conflict not resolved.",
  });
});

const one = fc.constantFrom;
const maybe = (...values) => one(undefined, ...values);
const eventOf = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const tree = one("base", "a", "b", "c");
const key = one("s1", "s2");
const snapshot = fc.tuple(tree, one("c0", "c0", "c0", "c1")).map((parts) => snapshotOf(...parts));
const anyEvent = fc.oneof(
  eventOf("observed", {
    observed: fc.record({
      activity: maybe(undefined, undefined, "working", "asking", "delegating"),
      needsCheck: fc.boolean(),
      proposal: maybe(undefined, undefined, "pending", "unpushed", "mergeable"),
    }),
  }),
  eventOf("wait-began", { wait: one({ on: "race" }, { on: "task" }) }),
  { weight: 4, arbitrary: eventOf("wait-ended", { on: one("race", "task") }) },
  eventOf("joined", { session: fc.record({ key }) }),
  eventOf("set-up", { failedIn: maybe(undefined, "t1") }),
  {
    weight: 4,
    arbitrary: eventOf("snapshot", { snapshot, turn: maybe(...["t1", "t2"].map((id) => ({ id, sessionKey: "s1" }))) }),
  },
  eventOf("turn-ended", {
    ending: fc.record({ status: one("success", "error"), stopped: maybe(true) }),
    toPing: maybe("7"),
  }),
  {
    weight: 3,
    arbitrary: eventOf("check", { check: fc.record({ tree, state: one("running", "passed", "failed", "stopped") }) }),
  },
  eventOf("fix-attempt", { turnId: one("t1", "t2"), isNewRequest: fc.boolean() }),
  eventOf("message-typed", { message: maybe("Fix") }),
  eventOf("operation", {
    operation: fc.tuple(one("undo", "update", "ship", "discard"), key).map((parts) => operationOf(...parts)),
  }),
  { weight: 2, arbitrary: eventOf("operation-ended") },
  eventOf("move-planned", {
    move: fc.record({ cause: one("m1", "m2"), before: tree, after: tree, base: maybe("c1") }),
  }),
  eventOf("moved", { snapshot: fc.option(snapshot, { nil: undefined }) }),
  eventOf("step-taken", { direction: one("undo", "redo") }),
  eventOf("ship-refused", { reason: one("No."), toPing: one("7") }),
  fc.constant(MERGED),
  eventOf("removed", { by: maybe("ada"), baseTree: one("base") }),
  eventOf("restored"),
  eventOf("session-deleted", { key, heir: key }),
  eventOf("card-wanted"),
  eventOf("card-shown", { revision: fc.nat(5), status: one("ready", "merged"), pinged: maybe("7") }),
);

/** Each use of these is a step of its own. The operation that reports a move or a step looks whether it has before. */
const COUNTED = ["card-wanted", "step-taken", "moved"];

test("no sequence of events breaks a task's invariants", () => {
  const seen = new Set();
  const property = fc.property(fc.array(anyEvent, { minLength: 20, maxLength: 60 }), (events) => {
    let before = NEW;
    for (const [index, event] of events.entries()) {
      const [now, untouched] = [index + 1, JSON.stringify(before)];
      const task = transition(before, event, now);
      const { state, operation, size, observed, card } = task;
      const { name, section } = statusOf(task);
      const check = checkOf(task);
      const isNews = name !== statusOf(before).name;
      const holds = {
        "the old record is untouched": JSON.stringify(before) === untouched,
        "it ships just while a ship is stored": (state === "shipping") === (operation?.kind === "ship"),
        "a removed task is over": !task.removed || ["merged", "discarded", "shipping"].includes(state),
        "only a removed task is discarded": state !== "discarded" || Boolean(task.removed),
        "a merged task has a merge and no work left":
          state !== "merged" || Boolean(task.merged && (size.files === 0 || task.removed)),
        "an open task is set up and waits for nothing":
          !["open", "proposed"].includes(state) || !(task.preparing || task.waiting),
        "done is merged or discarded": (section === "done") === ["merged", "discarded"].includes(state),
        "only its own event begins an operation": !operation || operation === (event.operation ?? before.operation),
        "an operation shuts out a second one":
          !operation || ["task.undo", "task.update", "task.ship"].every((action) => whyNotNow(task, action)),
        "applied is within the steps": task.applied >= 0 && task.applied <= task.steps.length,
        "a session is listed once": new Set(task.sessions.map((each) => each.key)).size === task.sessions.length,
        "a check counts only for its tree": !check || check.tree === task.tree,
        "ready means that these very files passed":
          name !== "ready" ||
          (size.files > 0 &&
            (!observed.needsCheck || (task.check.tree === task.tree && task.check.state === "passed"))),
        "the card's revision and number never fall":
          card.revision >= before.card.revision && card.number >= before.card.number,
        "new files or a new status redraw the card":
          !(isNews || task.tree !== before.tree) || card.revision > before.card.revision,
        "its age is that of its status": task.since === (isNews ? now : before.since),
      };
      expect(Object.keys(holds).filter((rule) => !holds[rule])).toEqual([]);
      if (!COUNTED.includes(event.type)) expect(transition(task, event, now + 1)).toEqual(task);
      seen.add(state).add(name);
      before = task;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect([...seen]).toEqual(expect.arrayContaining([...TASK_STATES, "ready", "check-failed", "checking"]));
});

test("an agent's commit message counts for its change, also on a new base, and no longer", () => {
  const request = { title: "Mend it", sessionKey: "s1" };
  const description = { tree: "a", message: "fix: total", sessionKey: "s1" };
  const described = after(
    { ...open, issues: [12] },
    { type: "requested", request },
    { type: "described", description },
  );
  const messageOf = (task) => descriptionOf(task, task.tree)?.message;
  const updatedTo = (tree) =>
    after(
      described,
      { type: "move-planned", move: { cause: "update", before: "a", after: tree, base: "c1" } },
      { type: "moved", snapshot: snapshotOf(tree, "c1") },
    );

  expect([messageOf(updatedTo("b")), updatedTo("b").request]).toEqual(["fix: total", request]);
  for (const task of [
    updatedTo("base"),
    after(described, MERGED),
    after(described, { type: "session-deleted", key: "s1" }),
  ])
    expect([messageOf(task), task.request]).toEqual([undefined, undefined]);

  const keptOf = (message) => after(described, { type: "message-typed", message }).commitMessage;
  expect(["fix: total\n\nFixes #12", "My own words"].map(keptOf)).toEqual([undefined, "My own words"]);
});
