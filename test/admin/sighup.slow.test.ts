import { expect, test } from "vitest";
import { BOBBIN, launch, onTerminal, PATIENCE } from "../cli/command.ts";
import { isAlive } from "../e2e/acp-bot.ts";
import { eventually, startBot } from "../support/bot.ts";

test("SIGHUP reloads, and a bad file leaves the bot running", { timeout: PATIENCE }, async () => {
  const bot = await startBot({ start: false });
  const ada = bot.discord.addPerson("ada");
  const running = launch([...BOBBIN, "start"], { cwd: bot.folder, env: bot.env });
  await running.sees("Bobbin is online.");
  bot.configure({ channels: { discord: { allowFrom: [ada.id] } } });
  running.child.kill("SIGHUP");
  await running.sees("Reloaded the settings.");
  bot.configure({ budget: { dailyUsd: "much" } });
  running.child.kill("SIGHUP");
  await running.sees("budget.dailyUsd");
  await bot.spawned("hello", {}, { by: ada });
});

test("closing its terminal still ends the bot", { timeout: PATIENCE }, async () => {
  const bot = await startBot({ start: false });
  const command = ["sh", "-c", 'echo "pid $$;"; exec "$@"', "sh", ...BOBBIN, "start"];
  const terminal = launch(onTerminal(command), { cwd: bot.folder, env: bot.env });
  await terminal.sees("Bobbin is online.");
  const pid = Number(/pid (\d+);/.exec(terminal.text())[1]);
  expect(isAlive(pid)).toBe(true);
  terminal.child.kill("SIGKILL");
  await eventually(() => !isAlive(pid));
});
