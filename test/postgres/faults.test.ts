import { expect, test, vi } from "vitest";
import { call, echo, eventually, gate } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";
import { postgres } from "./server.ts";

const LONG = 40_000;

/** A cluster whose thread is in the middle of answering "two", with "three" waiting behind it. */
async function midTurn() {
  const go = gate();
  async function* slowly() {
    yield "echo: ";
    await go.opened;
    yield "two";
  }
  const cluster = await startCluster({
    script: (request) => (request.prompt.endsWith("\ntwo") ? { text: slowly() } : echo(request)),
  });
  const { bot } = cluster;
  const thread = await bot.spawned("one");
  const home = await cluster.workerOf(thread);
  bot.owner.say(thread, "two");
  await bot.shows(thread, /^echo:$/);
  bot.owner.say(thread, "three");

  const answers = () => bot.texts(thread).flatMap((text) => /^echo:.*/.exec(text) ?? []);
  /** One more message behind the others shows that nothing is still to be repeated. */
  async function expectEachOnce(...more) {
    const all = ["one", "two", "three", ...more];
    const words = () => answers().flatMap((answer) => answer.slice("echo: ".length).split(" | "));
    await eventually(() => words().includes(all.at(-1)), LONG);
    bot.owner.say(thread, "last");
    await eventually(() => words().includes("last"), LONG);
    expect(words()).toEqual([...all, "last"]);
  }
  return { cluster, bot, thread, home, go, answers, expectEachOnce };
}

test("a killed worker's thread is told and waits, others go on, and it resumes under its name", async () => {
  const { cluster, bot, thread, home, go, expectEachOnce } = await midTurn();
  await cluster.kill(home);
  go.open();
  await eventually(
    () => bot.texts(thread).some((text) => text.includes(`\`${home}\`, which runs this session, is away`)),
    LONG,
  );
  bot.owner.say(thread, "four");
  expect(await bot.run(thread, "session status")).toContain("its worker is away");
  expect(await bot.run(thread, "stop")).toContain("is away");
  expect(await cluster.workerOf(await bot.spawned("elsewhere"))).not.toBe(home);

  await cluster.start(home);
  await expectEachOnce("four");
  expect(bot.texts(thread).filter((text) => text.includes("session, is away"))).toHaveLength(1);
});

test("a killed Discord process posts what the workers finished meanwhile", async () => {
  const { cluster, bot, thread, go, expectEachOnce } = await midTurn();
  await cluster.kill("discord");
  go.open();
  bot.owner.say(thread, "four");
  await cluster.start("discord");
  await expectEachOnce("four");
});

test("everything waits for a killed PostgreSQL, and goes on", async () => {
  const { bot, thread, go, expectEachOnce } = await midTurn();
  await postgres.kill();
  go.open();
  bot.owner.say(thread, "four");
  await bot.shows(thread, "cannot use its database");
  await postgres.start();
  await expectEachOnce("four");
});

test("a worker that is frozen past its heartbeat, then woken, answers nothing twice", async () => {
  const { cluster, bot, thread, home, go, expectEachOnce } = await midTurn();
  cluster.running[home].process.kill("SIGSTOP");
  go.open();
  bot.owner.say(thread, "four");
  await eventually(() => bot.texts(thread).some((text) => text.includes("is away")), LONG);
  cluster.running[home].process.kill("SIGCONT");
  await expectEachOnce("four");
});

test("a frozen worker that was replaced stops when it wakes, and writes nothing", async () => {
  const { cluster, bot, home, go, answers, expectEachOnce } = await midTurn();
  const frozen = cluster.running[home];
  frozen.process.kill("SIGSTOP");
  // What PostgreSQL does by itself when a machine stops answering.
  await postgres.query(
    cluster.url,
    `SELECT pg_terminate_backend(pid) FROM bobbin.seats WHERE address = 'worker/${home}'`,
  );
  go.open();
  await cluster.start(home, { BOBBIN_DATA_DIR: `${bot.dataDir}-successor` });
  await eventually(() => answers().includes("echo: two"), LONG);
  frozen.process.kill("SIGCONT");
  expect(await frozen.exited).toBe(1);
  expect(frozen.lines.at(-1)).toContain("Another process took this one's place");
  await expectEachOnce();
});

test("a draining worker finishes its turn, and new sessions go elsewhere", async () => {
  const { cluster, bot, home, go, answers, expectEachOnce } = await midTurn();
  const draining = cluster.running[home];
  const stopping = draining.prints(/Stopping/);
  draining.process.kill("SIGTERM");
  await stopping;
  expect(await cluster.workerOf(await bot.spawned("new"))).not.toBe(home);
  go.open();
  expect(await draining.exited).toBe(0);
  await eventually(() => answers().includes("echo: two"));
  await cluster.start(home);
  await expectEachOnce();
});

test("a child's thread opens, once, when the Discord process comes back", async () => {
  const go = gate();
  const script = async (request) => {
    if (request.last.text.endsWith("delegate"))
      return go.opened.then(() => call("sessions_spawn", { task: "part", thread: true }));
    return request.last.role === "tool" ? "started" : echo(request);
  };
  const cluster = await startCluster({ script });
  const { bot } = cluster;
  bot.owner.say(bot.general, `${bot.mention} delegate`);
  await eventually(() => bot.model.requests.length === 1);
  const killed = vi.fn(() => cluster.kill("discord").then(() => "lose-response"));
  const remove = bot.discord.intercept(({ method, path }) =>
    method === "POST" && path.endsWith("/threads") ? killed() : undefined,
  );
  go.open();
  const { id: thread } = await bot.discord.waitFor(() => bot.discord.threads()[0]);
  remove();
  await cluster.start("discord");
  await bot.shows(thread, "echo: part");
  expect([killed.mock.calls.length, bot.discord.threads().length]).toEqual([1, 1]);
});

test("each freeze is told, also to an idle thread that writes before it is noticed", async () => {
  const { bot, running } = await startCluster({ workers: ["a"] });
  const thread = await bot.spawned("one");
  for (const nth of [1, 2]) {
    running.a.process.kill("SIGSTOP");
    bot.owner.say(thread, `frozen ${nth}`);
    await eventually(() => bot.texts(thread).filter((text) => text.includes("is away")).length === nth, LONG);
    running.a.process.kill("SIGCONT");
    await bot.shows(thread, `echo: frozen ${nth}`);
    await eventually(async () => !(await bot.run(thread, "session status")).includes("away"));
  }
});
