import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";

test("the bot's metrics count its workers' turns, and each process has a health check", async () => {
  const { bot, running } = await startCluster({ config: { http: { port: 0 } }, workers: ["a"] });
  async function get(name, path) {
    const { address } = JSON.parse(running[name].lines.find((line) => line.includes('"address"')));
    return (await fetch(`http://127.0.0.1:${address.port}${path}`)).text();
  }
  await bot.spawned();
  await eventually(async () => (await get("discord", "/metrics")).includes('bobbin_turns_total{status="success"} 1'));
  expect(await get("discord", "/metrics")).toMatch(/kind="output"\} 20\n.*bobbin_workers 1/s);
  expect([await get("discord", "/healthz"), await get("a", "/healthz")]).toEqual(["ok\n", "ok\n"]);
});
