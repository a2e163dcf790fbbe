import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { call, echo, startBot } from "../support/bot.ts";
import { createTls, LOCAL_NAMES, startProxy } from "../support/proxy.ts";
import { BOBBIN, launch, PATIENCE, runToEnd } from "./command.ts";

vi.setConfig({ testTimeout: PATIENCE });

const LOGIN = "me:p@ss/word-of-the-proxy";
const TYPED_LOGIN = "me:p%40ss%2Fword-of-the-proxy";
const NO_AGENTS = { acp: { enabled: false } };
const modelAt = (baseUrl) => ({ ...NO_AGENTS, models: { providers: { local: { baseUrl } } } });
const placeOf = (bot, env) => ({ cwd: bot.folder, env: { ...bot.env, NODE_OPTIONS: LOCAL_NAMES, ...env } });

async function online(bot, env) {
  const running = launch([...BOBBIN, "start"], placeOf(bot, env));
  await running.sees("Bobbin is online.");
  await bot.discord.online();
  return running;
}

async function answersAFile(bot) {
  bot.owner.say(bot.general, `${bot.mention} read it`, { files: [{ name: "message.txt", data: "from the file" }] });
  await bot.shows(bot.general, /echo:.*from the file/s);
}

test("with https_proxy in .env, REST, the gateway, files and the model go only through it", async () => {
  const [proxy, tls, callers] = [await startProxy(LOGIN), createTls(), []];
  let standInPort: number;
  const discordPort = await tls.front(() => standInPort, callers);
  const origin = (port) => {
    standInPort = port;
    return `https://discord.bobbin.test:${discordPort}`;
  };
  const bot = await startBot({ start: false, discord: { origin }, env: { NODE_EXTRA_CA_CERTS: tls.certFile } });
  const modelPort = await tls.front(() => Number(new URL(bot.model.baseUrl).port), callers);
  bot.configure(modelAt(`https://model.bobbin.test:${modelPort}/v1`));
  writeFileSync(join(bot.folder, ".env"), `https_proxy=http://${TYPED_LOGIN}@${proxy.host}\r\n`);

  const running = await online(bot);
  await answersAFile(bot);
  expect(await runToEnd([...BOBBIN, "doctor"], placeOf(bot))).toMatchObject({ code: 0 });
  expect(new Set(proxy.seen)).toEqual(new Set(["CONNECT discord.bobbin.test", "CONNECT model.bobbin.test"]));
  expect(callers.filter((port) => !proxy.tunnels.has(port))).toEqual([]);
  expect(running.text()).not.toMatch(/word-of-the-proxy|Warning/);
});

test("HTTP_PROXY carries plain HTTP, but not what NO_PROXY names, and web_fetch keeps its guard", async () => {
  const proxy = await startProxy(LOGIN);
  const script = (request) => {
    const last = request.messages.at(-1);
    if (last.role === "tool") return `Fetched: ${last.text}`;
    const url = bot.model.baseUrl.replace("127.0.0.1", "intranet.bobbin.test");
    return request.prompt.includes("browse") ? call("web_fetch", { url }) : echo(request);
  };
  const bot = await startBot({
    start: false,
    script,
    discord: { origin: (port) => `http://discord.bobbin.test:${port}` },
  });
  bot.configure(modelAt(bot.model.baseUrl.replace("127.0.0.1", "llm.model.bobbin.test")));
  await online(bot, { HTTP_PROXY: `${TYPED_LOGIN}@${proxy.host}`, no_proxy: "other.test, Model.bobbin.test" });
  await answersAFile(bot);
  bot.owner.say(bot.general, `${bot.mention} browse`);
  await bot.shows(bot.general, /Fetched:.*not a public address/s);
  expect(proxy.seen.join("\n")).toMatch(/GET \S+\/api\/.*CONNECT discord.*GET \S+\/attachments\//s);
  expect(proxy.seen.filter((line) => !line.includes(" discord."))).toEqual([]);
});

test("Discord's stand-in and a model on loopback are reached directly", async () => {
  const proxy = await startProxy(LOGIN);
  const bot = await startBot({ start: false });
  bot.configure(modelAt(bot.model.baseUrl.replace("127.0.0.1", "localhost")));
  const address = `http://${TYPED_LOGIN}@${proxy.host}`;
  await online(bot, { HTTP_PROXY: address, HTTPS_PROXY: address });
  await answersAFile(bot);
  expect(proxy.seen).toEqual([]);
});

test.each(["http", "https"])("doctor says that the proxy refused its login, for %s", async (scheme) => {
  const proxy = await startProxy(LOGIN);
  const origin = (port) => `${scheme}://discord.bobbin.test:${port}`;
  const bot = await startBot({ start: false, config: NO_AGENTS, discord: { origin } });
  const env = { [`${scheme}_proxy`]: `http://me:not-the-password@${proxy.host}` };
  const { code, text } = await runToEnd([...BOBBIN, "doctor"], placeOf(bot, env));
  expect(text).toMatch(/fail .*Proxy.*407/);
  expect(text).not.toContain("not-the-password");
  expect(code).toBe(1);
});

test("a proxy that hangs up is named, for Discord and a model, and is not redialled without end", async () => {
  const proxy = await startProxy(LOGIN);
  let dials = 0;
  proxy.server.removeAllListeners("connect").on("connect", (_, socket) => {
    dials++;
    socket.destroy();
  });
  const origin = (port) => `https://discord.bobbin.test:${port}`;
  const bot = await startBot({ start: false, discord: { origin } });
  bot.configure(modelAt(bot.model.baseUrl.replace("http://127.0.0.1", "https://model.bobbin.test")));
  const { text } = await runToEnd([...BOBBIN, "doctor"], placeOf(bot, { HTTPS_PROXY: proxy.host }));
  expect(text).toMatch(/fail .*Discord.*through the proxy at 127.*Models\n.*through the proxy at 127/s);
  expect(dials).toBeLessThan(10);
});

test.each(["socks5://me:hunter2@p.test", "http://", "http://me:1/hunter2@p.test", "http://me:hunter2%@p.test", "a b"])(
  "HTTPS_PROXY=%s is refused by name, and not repeated",
  async (value) => {
    const { folder } = await startBot({ start: false });
    expect(() => loadSettings(folder, { https_proxy: value })).toThrow(/^HTTPS_PROXY must be(?!.*hunter2)/);
  },
);

test("the environment wins over .env in any letter case, and a proxy's password is hidden, however short", async () => {
  const { folder } = await startBot({ start: false });
  writeFileSync(join(folder, ".env"), `HTTPS_PROXY=http://file.test\nHTTP_PROXY=http://${TYPED_LOGIN}@p.test`);
  const { env, secrets } = loadSettings(folder, { https_proxy: ' "http://me:pw@p.test:3128" ' });
  expect(env.HTTPS_PROXY).toBe("http://me:pw@p.test:3128");
  expect(secrets.hide(`${env.HTTPS_PROXY} ${TYPED_LOGIN} ${LOGIN}`)).toBe("http://[secret] me:[secret] me:[secret]");
});
