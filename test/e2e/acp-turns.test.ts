import { expect, test } from "vitest";
import { call, eventually } from "../support/bot.ts";
import { PNG } from "../support/images.ts";
import { startAcpBot } from "./acp-bot.ts";

const PICTURE = { name: "cat.png", data: PNG, contentType: "image/png" };

test("every turn is answered in the thread by one process, without its thoughts or the bot's secrets", async () => {
  const { bot, said, spawned, exchange, calls } = await startAcpBot();
  const thread = await spawned("[[think my secret reasoning]] [[say before]] [[tool Search]] [[say after]]");
  expect(said(thread)).toEqual(["before", "after"]);
  expect(bot.texts(bot.general)).toEqual([]);

  await exchange(thread, "and again", /^Echo: \[From .*\]\nand again\n-# .*unpriced$/);
  await exchange(thread, "[[env DISCORD_TOKEN]]", "DISCORD_TOKEN=unset");
  await exchange(thread, "[[unknown]]", "Error -32601");
  expect(calls("initialize")).toHaveLength(1);
});

test("the plan and the tools show while it works, and the log keeps the diff", async () => {
  const { bot, open, spawn } = await startAcpBot({ acp: { permissionMode: "approve-all" } });
  const thread = await spawn(
    "[[plan Look, Mend, Check]] [[badtool Grep]] [[edit a.txt mended]] [[tool Test]] [[title Mending]] [[until go]]",
  );
  await bot.shows(thread, /Working.*\n☑ Look\n▸ Mend\n☐ Check\n.*✗ `Grep`\n.*✓ `Edit a.txt`/);
  open("go");
  await bot.shows(thread, "**success**");
  await bot.shows(thread, /Worked for .* 3 tools/);

  expect(await bot.run(thread, "acp status")).toMatch(/running.*scripted-agent 1\.0\.0.*Title.*Mending/s);
  const log = await bot.owner.command(thread, "subagents log");
  expect(log.files.map(({ data }) => data.toString()).join()).toMatch(/Edit a\.txt.*\+mended/s);
});

test("files, notices and what it says between turns are posted; a link is not followed", async () => {
  const { bot, said, spawned, exchange, open } = await startAcpBot();
  const thread = await spawned(
    "[[image]] [[file notes.md hello]] [[image 11000000]] [[notice Low on quota]] [[notice Low on quota]] [[link file:///etc/hostname]]",
  );
  const files = bot.posts(thread).flatMap((post) => post.files);
  expect(files.map(({ name }) => name)).toEqual(["image.png", "notes.md"]);
  expect(files[1].data.toString()).toBe("hello");
  expect(said(thread).slice(2)).toEqual([
    "Skipped the agent's file `image.png`: it has 10.5 MB, and the limit is 10 MB.",
    "`scripted` notes: `Low on quota`",
    "`file:///etc/hostname`",
  ]);

  await exchange(thread, "[[say Begun]] [[later built say Built]] [[later logged file build.log ok]]", /^Begun\n-#/);
  open("built");
  await bot.shows(thread, /^Built$/);
  open("logged");
  await bot.discord.waitFor(() => bot.posts(thread).at(-1).files[0]?.name === "build.log");
  await exchange(thread, "[[say Again]] [[later more say One more thing]]", /^Again\n-#/);
  open("more");
  await bot.shows(thread, /^One more thing$/);
});

test("an image reaches an agent that takes images, and is named where it does not", async () => {
  const { bot, spawned, configure } = await startAcpBot();
  const thread = await spawned("hello");
  bot.owner.say(thread, "[[images]]", { files: [PICTURE] });
  await bot.shows(thread, /Images: image\/png 70\n-#/);

  configure({ flags: ["--no-images"] });
  await bot.restart();
  bot.owner.say(thread, "[[images]]", { files: [PICTURE] });
  await bot.shows(thread, "Images: none");
  await bot.shows(thread, "Skipped `cat.png`: `scripted` takes no images.");
});

test.each([[[]], [["--cost-restarts"]]])("each turn costs what it added, over a restart %j", async (flags) => {
  const { bot, spawned, exchange, calls } = await startAcpBot({ flags, config: { budget: { sessionUsd: 3.5 } } });
  const thread = await spawned("[[cost 1]] [[tokens 1200 30]]");
  expect(bot.texts(thread).at(-1)).toMatch(/1\.2K tokens in, 30 out · \$1\.00/);
  await exchange(thread, "[[cost 1.5]] [[cost 0.5]]", /· \$2\.00$/);
  await bot.restart();
  await exchange(thread, "[[cost 0.75]]", /· \$0\.75$/);
  expect(await bot.run(thread, "session status")).toMatch(/12K.*200K/);

  await exchange(thread, "one more", "budget.sessionUsd");
  expect(calls("session/prompt")).toHaveLength(3);
});

test("a turn that ends short says why", async () => {
  const { bot, spawned, exchange, calls } = await startAcpBot();
  const thread = await spawned("hello");
  await exchange(thread, "[[stop refusal]]", /\*\*error\*\*.*\n`scripted` refused/);
  await exchange(thread, "[[say half]] [[fail The model is overloaded]]", /\*\*error\*\*.*\n.*The model is overloaded/);
  expect(bot.texts(thread).at(-2)).toBe("half");

  await bot.owner.click(await exchange(thread, "[[stop max_tokens]]", "limit of tokens"), "Continue");
  await bot.shows(thread, /Echo: .*Continue where you left off/s);
  expect(calls("initialize")).toHaveLength(1);
});

test("a message is steered into the turn where the agent offers it", async () => {
  const { bot, spawned, exchange, called, calls } = await startAcpBot();
  const thread = await spawned("hello");
  await bot.run(thread, "session queue", { value: "steer" });
  bot.owner.say(thread, "[[steered]]");
  await called("session/prompt", 2);
  await exchange(thread, "use tabs", /Steered: .*use tabs\n-#/s);
  await exchange(thread, "[[say next]]", /^next\n-#/);
  expect(calls("session/prompt")).toHaveLength(3);
});

test("an agent that cannot be steered gets the message as its next turn", async () => {
  const { bot, open, spawned, called, calls } = await startAcpBot({ flags: ["--no-steering"] });
  const thread = await spawned("hello");
  await bot.run(thread, "session queue", { value: "steer" });
  bot.owner.say(thread, "[[until go]] [[say first]]");
  await called("session/prompt", 2);
  const waiting = bot.owner.say(thread, "[[say second]]");
  await eventually(() => (waiting.reactions?.length ?? 0) > 0);
  expect(calls("session/prompt")).toHaveLength(2);

  open("go");
  await bot.shows(thread, /^second/);
  expect(calls("_session/steering")).toEqual([]);
});

test("sessions_spawn streams a coding agent's progress to the parent, and resumes its session", async () => {
  const { bot, open, calls } = await startAcpBot({
    script({ messages }) {
      const { role, text } = messages.at(-1) ?? { role: "", text: "" };
      const spawn = (more: object): unknown => call("sessions_spawn", { runtime: "acp", ...more });
      if (role !== "user") return "Spawned.";
      if (text.endsWith("first")) {
        return spawn({ task: "[[tool Dig]] [[until go]] [[say gold]]", streamTo: "parent", thinking: "xhigh" });
      }
      if (!text.endsWith("second")) return `Heard: ${text}`;
      return spawn({ task: "[[recall]]", resumeSessionId: calls("session/prompt")[0]?.params.sessionId });
    },
  });
  bot.owner.say(bot.general, `${bot.mention} first`);
  await bot.shows(bot.general, /Working.*`Dig`/s);
  open("go");
  await bot.shows(bot.general, /Heard: .*gold/s);
  expect(calls("session/set_config_option").at(-1)?.params).toMatchObject({ configId: "effort", value: "high" });

  bot.owner.say(bot.general, `${bot.mention} second`);
  await bot.shows(bot.general, /Heard: .*Recalled: gold/s);
});
