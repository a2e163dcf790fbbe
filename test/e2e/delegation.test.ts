import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { call, eventually, gate, hang } from "../support/bot.ts";
import { after, calls, spawnAndYield, startDelegating, subagents } from "./delegation-bot.ts";

const hangsUp = (request) => eventually(() => request.signal.aborted);

test("a mention fans a job out, waits without polling and reports back", async () => {
  const bot = await startDelegating();
  const [first, second] = [gate(), gate()];
  const long = `${"finding ".repeat(10_000)}END`;
  const quick = bot.job(after(first, long));
  const slow = bot.job(after(second, "Status: error, says the model"));
  const boss = bot.give(
    bot.general,
    spawnAndYield({ task: quick.name, taskName: "quick" }, { task: slow.name, label: "Slow one" }),
    call("sessions_yield"),
    "Both are in.",
  );
  await bot.shows(bot.general, "Waiting for 2 sub-agents");
  await Promise.all([quick.request(), slow.request()]);
  await bot.tasksAre("running", "running");
  expect(boss.requests).toHaveLength(1);

  first.open();
  const [announce] = await boss.heard();
  const receipt = JSON.parse((await boss.results())[0]);
  expect(receipt).toEqual({
    status: "accepted",
    runId: expect.stringMatching(/^[\da-f-]{36}$/),
    childSessionKey: expect.stringMatching(/^agent:main:subagent:[\da-f-]{36}$/),
  });
  expect(announce.replace(long, "<whole>")).toMatch(
    new RegExp(
      `^Source: subagent\nSession: ${receipt.childSessionKey} \\(id .+\\)\nTask: quick\nStatus: success\nResult:\n<whole>\nStats: .*tokens in.*\\$.*sessions_history.*\nNobody else has been told.*NO_REPLY`,
    ),
  );
  second.open();
  await bot.shows(bot.general, "Both are in.");
  expect(boss.announces()[1]).toContain("Task: Slow one\nStatus: success");
  expect(boss.requests).toHaveLength(3);
  expect(quick.requests[0].messages).toEqual([{ role: "user", text: `[Subagent Task]\n${quick.name}` }]);
  expect(bot.texts(bot.general).join()).not.toContain("finding");
  await bot.tasksAre("succeeded", "succeeded");
  expect(await bot.use(bot.general, ["sessions_yield"])).toEqual([expect.stringContaining("nothing would wake you")]);
});

test("a tree five levels deep completes with one slot, and announces climb a level at a time", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 5, maxConcurrent: 1 }));
  const levels = [bot.job(call("sessions_spawn", { task: "deeper" }), "from level 5")];
  for (let depth = 4; depth >= 1; depth--)
    levels.unshift(bot.job(spawnAndYield({ task: levels[0].name }), `from level ${depth}`));
  const boss = bot.give(bot.general, spawnAndYield({ task: levels[0].name }), "All done.");
  await bot.shows(bot.general, "All done.");

  for (const [depth, job] of [boss, ...levels.slice(0, 4)].entries()) {
    expect(job.announces()).toEqual([expect.stringContaining(`Result:\nfrom level ${depth + 1}\n`)]);
    expect(job.announces()[0].match(/:subagent:/g)).toHaveLength(depth + 1);
  }
  const sessionTools = ({ requests }) => requests[0].tools.filter((name) => /^(session|subagents)/.test(name));
  expect(sessionTools(levels[3])).toEqual([
    "sessions_spawn",
    "sessions_yield",
    "subagents",
    "sessions_list",
    "sessions_history",
  ]);
  expect(sessionTools(levels[4])).toEqual([]);
  expect(await levels[4].results()).toEqual([expect.stringContaining("maxSpawnDepth (5) removes it")]);
  expect(levels[0].announces()[0]).toContain("only your last reply is passed on");
});

test("an orchestrator announces once, after its children, though it answered without yielding", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2, maxConcurrent: 1 }));
  const [first, second] = [gate(), gate()];
  const leaves = [bot.job(after(first, "one")), bot.job(after(second, "two"))];
  const spawns = calls(...leaves.map(({ name }) => ["sessions_spawn", { task: name }]));
  const sumUp = ({ prompt }) => (prompt.includes("Result:\ntwo") ? "The sum." : "NO_REPLY");
  const middle = bot.job(spawns, "Started two.", sumUp, sumUp);
  const thread = await bot.spawn(middle.name);
  await bot.shows(thread, "Waiting for 2 sub-agents");
  await leaves[0].request();
  await bot.tasksAre("running", "running", "queued");
  first.open();
  await leaves[1].request();
  second.open();
  await bot.shows(thread, "**success**");
  await bot.tasksAre("succeeded", "succeeded", "succeeded");
  expect(middle.announces()).toHaveLength(2);
  expect(bot.texts(thread).filter((text) => text.includes("**success**"))).toHaveLength(1);
  expect(bot.texts(thread).join()).not.toContain("NO_REPLY");
});

test("a silent result posts nothing, even while it streams, and still wakes the parent", async () => {
  const bot = await startDelegating();
  const rest = gate();
  async function* slowly() {
    yield "ANNOUNCE_";
    await rest.opened;
    yield "SKIP";
  }
  const children = [bot.job({ text: slowly() }), bot.job("NO_REPLY"), bot.job("no_reply")];
  const boss = bot.give(bot.general, spawnAndYield(...children.map(({ name }) => ({ task: name, thread: true }))));
  await boss.heard(2);
  const [streaming] = bot.discord.threads().filter(({ name }) => name === children[0].name);
  await eventually(() => bot.discord.typingCount(streaming.id) > 0);
  expect(bot.texts(streaming.id)).toHaveLength(1);
  rest.open();
  for (const announce of await boss.heard(3)) expect(announce).toMatch(/Status: success\nResult:\n\(it chose/);
  await bot.tasksAre("succeeded", "succeeded", "succeeded");
  for (const { id } of bot.discord.threads()) expect(bot.texts(id)).toEqual([expect.stringContaining("Task:")]);
});

test("the result is the run's own last text, else its last tool result", async () => {
  const bot = await startDelegating({ tools: { exec: { ask: "off" } } });
  const wordless = bot.job(call("exec", { command: String.raw`printf '\033[31mred\033[0m\a'` }), "", "");
  const talker = bot.job("The first answer.", { error: { status: 400, message: "no such luck" } });
  const boss = bot.give(
    bot.general,
    spawnAndYield({ task: wordless.name }),
    spawnAndYield({ task: talker.name, taskName: "talker", thread: true }),
    calls(["subagents", { action: "steer", target: "talker", message: "again" }], ["sessions_yield"]),
  );
  const [cleaned, shown, failed] = await boss.heard(3);
  expect(cleaned).toMatch(/Status: error \(.*empty reply.*\)\nResult:\nred\nStats/);
  expect(shown).toContain(`People can read this in <#${bot.discord.threads()[0].id}>`);
  expect(failed).toMatch(/Status: error \(.*no such luck.*\)\nResult:\n\(none\)/);
  await bot.tasksAre("failed", "succeeded", "failed");
});

test("a timeout frees the slot and wakes the parent, and time in the queue does not count", async () => {
  const bot = await startDelegating(subagents({ maxConcurrent: 1, runTimeoutSeconds: 60 }));
  const last = gate();
  const [stuck, queued] = [bot.job(hang), bot.job(after(last, "In time."))];
  const boss = bot.give(bot.general, spawnAndYield({ task: stuck.name }, { task: queued.name }));
  const request = await stuck.request();
  await bot.tasksAre("running", "queued");
  bot.clock.advance(MINUTE);
  expect((await boss.heard())[0]).toContain("Status: timeout (It ran past its limit of 1m");
  await hangsUp(request);
  await queued.request();
  last.open();
  expect((await boss.heard(2))[1]).toContain("Status: success");
  await bot.tasksAre("timed out", "succeeded");
  expect(await bot.run(bot.general, "subagents list")).toContain("idle (timeout)");
});

test("a yielded orchestrator that times out takes its children with it, and reports what it had said", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2 }));
  const [quick, stuck] = [bot.job("one"), bot.job(hang)];
  const middle = bot.job({ text: "Half way.", ...spawnAndYield({ task: quick.name }, { task: stuck.name }) });
  const boss = bot.give(bot.general, spawnAndYield({ task: middle.name, runTimeoutSeconds: 60 }));
  await Promise.all([middle.heard(), stuck.request()]);
  await eventually(async () => (await bot.run(bot.general, "subagents list")).includes("waiting for sub-agents"));
  bot.clock.advance(MINUTE);
  expect(await boss.heard()).toEqual([expect.stringMatching(/Status: timeout.*\nResult:\nHalf way\./)]);
  await bot.tasksAre("timed out", "succeeded", "stopped");
  await hangsUp(stuck.requests[0]);
  expect(middle.requests).toHaveLength(2);
});

test("a kill reaches descendants, says who stopped it and wakes nobody that it stopped", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2, maxConcurrent: 1 }));
  const leaves = [bot.job(hang), bot.job(hang)];
  const middle = bot.job(spawnAndYield(...leaves.map(({ name }) => ({ task: name }))));
  const boss = bot.give(bot.general, spawnAndYield({ task: middle.name, taskName: "middle" }));
  await leaves[0].request();
  expect(await bot.run(bot.general, "subagents kill", { target: "middle" })).toContain("Stopped");
  expect(await boss.heard()).toEqual([expect.stringContaining(`Status: error (Stopped by \`${bot.owner.name}\`.)`)]);
  await bot.tasksAre("stopped", "stopped", "stopped");
  await hangsUp(leaves[0].requests[0]);
  expect(middle.requests).toHaveLength(1);

  const others = [bot.job(hang), bot.job(hang)];
  const stopped = bot.give(bot.general, spawnAndYield(...others.map(({ name }) => ({ task: name }))));
  await others[0].request();
  await bot.shows(bot.general, "Waiting for 2 sub-agents");
  await bot.run(bot.general, "stop");
  await bot.tasksAre(...Array(5).fill("stopped"));
  await bot.use(bot.general, ["session_status"]);
  expect(stopped.requests).toHaveLength(1);
  expect(others[1].requests).toEqual([]);
});

test("a stop says once that the waiting messages get no answer", async () => {
  const bot = await startDelegating();
  const child = bot.job(hang);
  const thread = await bot.spawn(child.name);
  await child.request();
  for (const message of ["one", "two"]) await bot.run(thread, "subagents send", { message });
  await bot.run(thread, "stop");
  await bot.shows(thread, "The stop dropped 2 waiting messages.");
  await bot.use(thread, ["read", { path: "." }]);
  expect(child.requests).toHaveLength(1);
  expect(bot.texts(thread).filter((text) => text.includes("dropped"))).toHaveLength(1);
});

test("a session that waits for a grandchild hears of it when the child between them is killed", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2 }));
  const leaf = bot.job("First answer.", hang);
  const middle = bot.job(spawnAndYield({ task: leaf.name }), "Done.");
  await bot.give(bot.general, spawnAndYield({ task: middle.name, taskName: "middle" })).heard();
  const sessionKey = JSON.parse((await middle.results())[0]).childSessionKey;
  const boss = bot.give(
    bot.general,
    calls(["sessions_send", { sessionKey, message: "more", timeoutSeconds: 0 }], ["sessions_yield"]),
  );
  await leaf.request(2);
  await bot.run(bot.general, "subagents kill", { target: "middle" });
  expect((await boss.heard(2))[1]).toContain(`${sessionKey} (id`);
});

test("the subagents tool lists, steers and kills only the caller's own children", async () => {
  const bot = await startDelegating();
  const step = gate();
  await bot.spawn(bot.job(hang).name, { label: "theirs" });
  const [steered, doomed] = [bot.job(after(step, "Draft."), "Redone."), bot.job(hang)];
  await bot.use(
    bot.general,
    ["sessions_spawn", { task: steered.name, taskName: "all_a" }],
    ["sessions_spawn", { task: doomed.name, taskName: "all_b" }],
  );
  await Promise.all([steered.request(), doomed.request()]);
  const [list, foreign, ambiguous, wordless, joined] = await bot.use(
    bot.general,
    ["subagents", { action: "list" }],
    ["subagents", { action: "kill", target: "theirs" }],
    ["subagents", { action: "kill", target: "all_" }],
    ["subagents", { action: "steer", target: "all_a" }],
    ["subagents", { action: "steer", target: "all_a", message: "in French" }],
  );
  expect(list).toMatch(/^1\. all_b · working · \S+\n2\. all_a · working · \S+$/);
  expect(foreign).toContain("none of your children");
  expect(ambiguous).toContain("fits 2 sessions");
  expect(wordless).toContain("needs a message");
  expect(joined).toContain("next step");
  step.open();
  expect((await steered.request(2)).prompt).toBe("[From your parent]\nin French");
  await bot.tasksAre("running", "running", "succeeded");

  const boss = bot.give(bot.general, call("subagents", { action: "kill", target: "all" }));
  expect(await boss.results()).toEqual(["Stopped 1 session."]);
  expect(await boss.heard(2)).toEqual([
    expect.stringContaining("Result:\nRedone."),
    expect.stringContaining("Stopped by its parent"),
  ]);
  await bot.tasksAre("running", "stopped", "succeeded");
});

test("a person sends to and steers a session, changes its model and resets it", async () => {
  const bot = await startDelegating();
  const step = gate();
  const child = bot.job(after(step, call("read", { path: "." })), "Steered.", "Heard.", "Other model.", "Fresh.");
  const thread = await bot.spawn(child.name, { label: "scout" });
  await child.request();
  expect(await bot.run(bot.general, "subagents send", { target: "scout", message: "later" })).toContain(`<#${thread}>`);
  expect(await bot.run(thread, "subagents steer", { message: "now" })).toContain("next step");
  step.open();
  await bot.shows(thread, "Heard.");
  expect(child.requests.slice(1).map(({ prompt }) => prompt.split("\n").at(-1))).toEqual(["now", "later"]);

  expect(await bot.run(thread, "session model", { value: "nowhere/m" })).toContain("nowhere");
  expect(await bot.run(thread, "session model")).toContain("`local/m`");
  expect(await bot.run(thread, "session model", { value: "local/other" })).toContain("`local/other`");
  bot.owner.say(thread, "and you?");
  await bot.shows(thread, "Other model.");
  expect(child.requests.at(-1).model).toBe("other");

  expect(await bot.run(thread, "session model", { value: "default" })).toContain("`local/m`");
  expect(await bot.run(thread, "session reset")).toContain("afresh");
  bot.owner.say(thread, child.name);
  await bot.shows(thread, "Fresh.");
  expect(child.requests.at(-1)).toMatchObject({ model: "m", messages: [{ role: "user" }] });
  expect(await bot.run(thread, "subagents log", { limit: 20 })).toContain("Steered.");
});
