import { once } from "node:events";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { createScratch, demoSettings, findModelKeys } from "../../playground/demo/scratch.ts";
import { offeredModels } from "../../src/config/providers.ts";
import { launchDemo } from "./demo-process.ts";

vi.setConfig({ testTimeout: 90_000 });

/** Unlike fetch, it lets a test set Host and Origin. */
async function open(link, path, { headers = { authorization: `Bearer ${link.hash.slice(1)}` }, body } = {}) {
  const method = body === undefined ? "GET" : "POST";
  const [response] = await once(request(link.origin, { path, method, headers }).end(body), "response");
  return response;
}

async function ask(...args) {
  const response = await open(...args);
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function firstUpdate(link) {
  const response = await open(link, "/api/updates");
  const [line] = await once(createInterface(response), "line");
  response.destroy();
  return JSON.parse(line);
}

test("serves only its own page, uses nothing of the person's set-up, and leaves nothing behind", async () => {
  const demo = launchDemo({
    args: ["--scripted"],
    agent: "qwen",
    env: { DISCORD_TOKEN: "not a token", database_url: "not a database", BOBBIN_DATA_DIR: "my-data" },
    files: { ".env": "DATABASE_URL=broken\nOPENAI_API_KEY=not a key\n", "bobbin.json5": "{ broken" },
  });
  const link = await demo.link();
  const authorization = `Bearer ${link.hash.slice(1)}`;
  const { welcome, channels } = await firstUpdate(link);
  expect(link.hostname).toBe("127.0.0.1");
  expect(welcome.cast).toEqual({ agents: [] });
  expect(welcome.commands.map(({ line }) => line)).toEqual(expect.arrayContaining(["subagents spawn", "unfocus"]));

  const page = await ask(link, "/", { headers: {} });
  expect(page.status).toBe(200);
  expect(page.headers["content-security-policy"]).toMatch(/default-src 'none'; script-src 'self'/);
  expect(page.body).not.toContain(link.hash.slice(1));

  const files = [{ name: "page.html", base64: btoa("<b>hi</b>") }];
  const body = JSON.stringify({ type: "say", channelId: channels[0].id, text: "hello", files });
  expect((await ask(link, "/api/actions", { body, headers: { authorization, origin: link.origin } })).status).toBe(200);
  const filePath = (await firstUpdate(link)).channels[0].messages[0].files[0].path;
  expect(await ask(link, filePath)).toMatchObject({
    body: "<b>hi</b>",
    headers: { "content-type": "application/octet-stream", "x-content-type-options": "nosniff" },
  });

  const refusals = [
    [401, {}],
    [401, { authorization: `${authorization}x` }],
    [401, { authorization: `Bearer ${"x".repeat(link.hash.length - 1)}` }],
    [403, { authorization, origin: "https://elsewhere.example" }],
    [403, { authorization, origin: "http://127.0.0.1:1" }],
    [403, { authorization, origin: "null" }],
    [403, { authorization, host: `elsewhere.example:${link.port}` }],
  ];
  for (const [status, headers] of refusals) {
    for (const [path, more] of [["/api/actions", { body }], ["/api/updates"], [filePath]]) {
      expect((await open(link, path, { headers, ...more })).resume().statusCode, JSON.stringify(headers)).toBe(status);
    }
  }
  for (const path of ["/../package.json", "/api/files/1/2/3"]) expect((await ask(link, path)).status).toBe(404);
  const unknownCommand = JSON.stringify({ type: "command", channelId: channels[0].id, line: "nope", values: {} });
  for (const bad of ["{", "{}", unknownCommand]) {
    expect(await ask(link, "/api/actions", { body: bad })).toMatchObject({
      status: 400,
      body: expect.not.stringContaining("    at "),
    });
  }
  expect((await firstUpdate(link)).channels[0].messages).toHaveLength(1);

  expect(readdirSync(demo.temp)).toHaveLength(1);
  demo.child.kill("SIGINT");
  demo.child.kill("SIGINT");
  expect(await demo.exitCode).toBe(0);
  expect(demo.output).toContain("The demo has stopped.");
  expect(readdirSync(demo.temp)).toEqual([]);
  expect(readdirSync(demo.home).sort()).toEqual([".env", "bin", "bobbin.json5", "tmp"]);
});

test("a port in use is one line, and the scratch folder goes", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const { port } = other.address();
  const demo = launchDemo({ args: ["--port", String(port)] });
  expect(await demo.exitCode).toBe(1);
  expect(demo.output).toMatch(new RegExp(`^Port ${port} is in use\\. .*--port.*\\n$`));
  expect(readdirSync(demo.temp)).toEqual([]);
});

test("a temp folder that cannot be written is one line", async () => {
  // A file, since root may write in any folder.
  const demo = launchDemo({ files: { file: "" }, env: { TMPDIR: "file" } });
  expect(await demo.exitCode).toBe(1);
  expect(demo.output).toMatch(/^The demo cannot make its scratch folder in file .* Set TMPDIR .*\n$/);
});

test("a model key is taken from the environment or .env, and picks the model", () => {
  const scratch = createScratch();
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const own = join(scratch, "tally");
  writeFileSync(
    join(own, ".env"),
    "OPENAI_API_KEY=old\nGEMINI_API_KEY=from-file\nANTHROPIC_API_KEY=\nDISCORD_TOKEN=mine",
  );
  const keys = findModelKeys(own, { OPENAI_API_KEY: "new" });
  expect(keys).toEqual({ OPENAI_API_KEY: "new", GEMINI_API_KEY: "from-file" });

  const discord = { token: "stand-in", apiUrl: "http://127.0.0.1/api" };
  const settings = demoSettings(scratch, {}, { discord, keys, withAgents: false });
  expect(offeredModels(settings)[0]).toMatch(/^openai\//);
  expect(settings.env.DISCORD_TOKEN).toBe("stand-in");
});
