import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { cardsOf } from "../shipping/shop.ts";
import { call, echo, eventually, gate, hang, startBot, wordsOf } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { git } from "../support/repository.ts";

const limits = (subagents) => ({ agents: { defaults: { subagents } } });

test("queued tasks hold no folder, keep their order over a restart, can be taken out, and start on the latest base", async () => {
  const first = gate();
  const begun = new Set();
  async function script({ prompt, last }) {
    const [name] = /job-\w+/.exec(prompt) ?? [];
    begun.add(name);
    if (name === "job-first") await first.opened;
    if (last.role === "tool") return "Done.";
    if (name === "job-asks") return call("ask_user", { question: "Which colour?" });
    return call("write", { path: `${name}.txt`, content: "x" });
  }
  const { bot, startTask, pushElsewhere, checkout } = await startProject({
    script,
    config: limits({ maxChildrenPerAgent: 1 }),
  });
  const threads = {};
  for (const [index, name] of ["first", "stopped", "discarded", "asks", "last"].entries()) {
    threads[name] = await startTask(`one and the same start job-${name}`);
    if (index > 0)
      await bot.shows(threads[name], index === 1 ? "**Queued, next to start**" : `**Queued, number ${index}**`);
  }
  const folders = () =>
    readdirSync(join(bot.dataDir, "worktrees"), { withFileTypes: true }).filter((each) => each.isDirectory());
  expect(folders()).toHaveLength(1);

  await bot.run(threads.stopped, "stop");
  await bot.shows(threads.stopped, "**Stopped**");
  const { message } = await bot.owner.command(threads.discarded, "discard");
  await bot.owner.click(message, "Discard");
  await bot.shows(threads.discarded, "**Discarded**");
  const card = await bot.shows(threads.last, "**Queued, number 2**");

  await bot.restart();
  expect(await bot.run(bot.general, "tasks")).toContain(`### Waiting\n<#${threads.last}>\n-# Queued, number 2 · shop`);
  expect((await bot.shows(threads.last, "**Queued, number 2**")).id).toBe(card.id);
  const latest = pushElsewhere({ "new.txt": "new\n" });
  first.open();
  // The open question before it holds nothing up.
  expect((await bot.shows(threads.last, "**Ready to merge**")).content).not.toContain("new.txt");
  expect([...begun]).toEqual(["job-first", "job-asks", "job-last"]);
  expect(git(checkout, "rev-parse", "bobbin/one-and-the-same-start-5")).toBe(latest);
  const holding = folders().filter(({ name }) =>
    readdirSync(join(bot.dataDir, "worktrees", name)).includes("job-last.txt"),
  );
  expect(readFileSync(join(bot.dataDir, "worktrees", holding[0].name, "new.txt"), "utf8")).toBe("new\n");

  bot.owner.say(threads.stopped, "go on");
  await bot.shows(threads.stopped, "job-stopped.txt");
  const { modal } = await bot.owner.click(await cardsOf(bot).mergeable(threads.stopped), "Merge");
  expect(modal.components[0].component.value).toBe("One and the same start job-stopped");
});

test("fifty plain spawns wait through the thread's timers, the next is refused, and another person's starts at once", async () => {
  const script = (request) => (wordsOf(request.prompt).includes("hang") ? hang() : echo(request));
  const bot = await startBot({ script, start: false });
  const ann = bot.discord.addPerson("ann");
  bot.configure({
    ...limits({ maxChildrenPerAgent: 1 }),
    channels: { discord: { allowFrom: [ann.id], threadBindings: { maxAgeHours: 30 } } },
  });
  await bot.start();
  const blocker = await bot.spawn("hang", { label: "blocker" });
  const next = await bot.spawn("next", { timeout: "1m" });
  await bot.shows(next, "Queued, next to start");
  bot.clock.advance(2 * DAY);
  await bot.shows(blocker, "max-age");
  const spawn = (task) => bot.run(bot.general, "subagents spawn", { task, thread: false });
  for (let place = 2; place <= 50; place++) {
    expect(await spawn("hang")).toContain(`number ${place} in your queue`);
  }
  expect(await spawn("one more")).toContain("Your queue is full: 50");
  await bot.spawned("hers", {}, { by: ann });

  await bot.run(bot.general, "subagents kill", { target: "blocker" });
  await bot.shows(next, "**success**");
  expect(bot.texts(next).join()).not.toContain("unbound");
  await eventually(async () => (await bot.run(bot.general, "tasks")).includes("Queued, number 48 · sub-agent"));
});

test("an unanswered approval lets nothing more start", async () => {
  const script = (request) =>
    request.prompt.includes("clean up") && request.last.role !== "tool"
      ? call("exec", { command: "touch cleaned" })
      : echo(request);
  const config = { ...limits({ maxChildrenPerAgent: 1 }), tools: { exec: { ask: "always" } } };
  const bot = await startBot({ script, config });
  const first = await bot.spawn("clean up");
  await bot.shows(first, "touch cleaned");
  await eventually(async () => (await bot.run(bot.general, "tasks")).includes("waiting for a person"));
  const next = await bot.spawn("next");
  await bot.shows(next, "Queued, next to start");
  await bot.run(first, "stop");
  await bot.shows(next, "**success**");
});
