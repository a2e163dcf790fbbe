import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runDoctor } from "../../bin/doctor.ts";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { loadSettings } from "../../src/config/load.ts";
import { isAlive } from "../e2e/acp-bot.ts";
import { eventually, startBot } from "../support/bot.ts";
import { KEY, pidsOf, referenceServer, scripted, startWithServers } from "./fixture.ts";

async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return { server, port: server.address().port };
}

/** The reference server takes no address, so it is held to loopback from outside. */
async function startEverything(mode, port) {
  const onLoopback = `data:text/javascript,import{Server}from"node:net";const l=Server.prototype.listen;Server.prototype.listen=function(p,f){return l.call(this,+p,"127.0.0.1",f)}`;
  const child = spawn(process.execPath, ["--import", onLoopback, referenceServer("everything"), mode], {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  for await (const text of child.stderr.iterator({ destroyOnReturn: false })) if (String(text).includes(port)) break;
  child.stderr.resume();
  return async () => child.kill("SIGKILL") && (await once(child, "exit"));
}

async function freePort() {
  const { server, port } = await listen();
  await once(server.close(), "close");
  return port;
}

test("the reference server works over HTTP and SSE, and again after it was away", async () => {
  const [port, oldPort] = [await freePort(), await freePort()];
  let [stop] = await Promise.all([startEverything("streamableHttp", port), startEverything("sse", oldPort)]);
  const { use } = await startWithServers(() => ({
    web: { type: "http", url: `http://127.0.0.1:${port}/mcp`, trustReadOnly: true },
    old: { type: "sse", url: `http://127.0.0.1:${oldPort}/sse`, trustReadOnly: true },
  }));
  expect(await use("mcp__old__echo", { message: "zero" })).toContain("Echo: zero");
  expect(await use("mcp__web__echo", { message: "one" })).toContain("Echo: one");
  await stop();
  stop = await startEverything("streamableHttp", port);
  expect(await use("mcp__web__echo", { message: "two" })).toContain("Echo: two");
  await stop();
  expect(await use("mcp__web__echo", { message: "three" })).toContain("`web` cannot be reached");
  await startEverything("streamableHttp", port);
  expect(await use("mcp__web__echo", { message: "four" })).toContain("Echo: four");
});

test("servers that cannot start cost only their own tools, and /tools and doctor say why", async () => {
  const headers = [];
  const locked = await listen((request, response) => {
    headers.push(request.headers.authorization);
    response.writeHead(401).end();
  });
  const endless = await listen((_, response) => {
    const write = (error) => error || response.write(Buffer.alloc(2 ** 20, " "), write);
    response.writeHead(200, { "content-type": "application/json" });
    write();
  });
  const { bot, thread, use } = await startWithServers(
    (each) => ({
      good: scripted(each),
      missing: { ...scripted(each), command: "./bin-not-there" },
      crash: scripted(each, "--crash"),
      flood: scripted(each, "--flood"),
      locked: { url: `http://127.0.0.1:${locked.port}`, headers: { Authorization: `Bearer \${TOKEN}` } },
      endless: { url: `http://127.0.0.1:${endless.port}` },
    }),
    { env: { TOKEN: KEY }, config: { tools: { deny: ["mcp__good__dye"] } } },
  );
  expect(await use("mcp__good__daemon")).toContain("started");
  expect(headers[0]).toBe(`Bearer ${KEY}`);
  const lines = [];
  await runDoctor(async () => loadSettings(bot.folder, bot.env), { print: (line) => lines.push(line) });
  expect(lines.join("\n")).toMatch(/`good` has 7 tools.*no tool matches `mcp__good__dye`/s);
  for (const report of [lines.join("\n"), await bot.run(thread, "tools")]) {
    expect(report).toContain("`missing` cannot start: there is no program `./bin-not-there`");
    expect(report).toContain("`crash` exited with code 3. Its last output: `fatal: bad key [secret]`");
    expect(report).toContain("`flood` kept writing output that is not MCP");
    expect(report).toContain("`locked` refused Bobbin (HTTP 401)");
    expect(report).toContain("`endless` sent more than 32 MB");
  }

  symlinkSync(process.execPath, join(bot.folder, "bin-not-there"));
  await bot.clock.advance(30 * SECOND);
  await use("mcp__good__long");
  await eventually(async () => (await bot.running.tools.list()).some(({ name }) => name === "mcp__missing__long"));
  await bot.stop();
  expect(pidsOf(bot).filter(isAlive)).toEqual([]);
  expect(JSON.stringify(bot.logs)).not.toContain(KEY);
});

test("a server that dies, floods or hangs in a call is ended, and started again for the next", async () => {
  const { bot, thread, say, result, use, offered } = await startWithServers((each) => ({ s: scripted(each) }));
  const before = offered();
  await use("mcp__s__daemon");
  expect(await use("mcp__s__die")).toContain("exited with code 3");
  expect(offered()).toEqual(before);
  expect(await use("mcp__s__flood")).toContain("kept writing output");
  expect(await use("mcp__s__huge")).toContain("a line of more than 32 MB");
  expect(await bot.run(thread, "tools")).toMatch(/more than 32 MB.*It runs again/);
  say("mcp__s__hang");
  await eventually(() => pidsOf(bot).length === 6);
  await bot.clock.advance(5 * MINUTE);
  expect(await result()).toContain("did not answer within 5m");
  await eventually(() => pidsOf(bot).filter(isAlive).length === 0);
  expect(await use("mcp__s__daemon")).toContain("started");
});

test("a server that hangs at its start holds up the first turn only, and briefly", async () => {
  const bot = await startBot({ config: (each) => ({ mcp: { servers: { mute: scripted(each, "--mute") } } }) });
  const thread = await bot.spawn("one");
  await eventually(() => pidsOf(bot).length > 0);
  await bot.clock.advance(10 * SECOND);
  await bot.shows(thread, "**success**");
  bot.owner.say(thread, "two");
  await bot.shows(thread, "echo: two");
  await bot.clock.advance(MINUTE);
  await eventually(() => bot.logs.some(({ msg }) => msg.includes("did not answer within 1m")));
  expect(pidsOf(bot).filter(isAlive)).toEqual([]);
});
