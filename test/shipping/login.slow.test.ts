import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { git } from "../support/repository.ts";
import { startShop } from "./shop.ts";

const LOGIN = "bot:a-dummy";

/** Git's own HTTP back end, behind a login. It takes pushes once `http.receivepack` is set. */
async function serveWithLogin(remote) {
  const server = createServer(async (request, response) => {
    const { headers, method, url } = request;
    if (headers.authorization !== `Basic ${btoa(LOGIN)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const [path, query = ""] = url.split("?");
    const env = {
      ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: dirname(remote), GIT_HTTP_EXPORT_ALL: "1" },
      ...{ REQUEST_METHOD: method, PATH_INFO: path, QUERY_STRING: query, CONTENT_TYPE: headers["content-type"] },
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    request.pipe(backend.stdin);
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...fields } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), fields).end(output.subarray(end + 4));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `http://${LOGIN}@127.0.0.1:${server.address().port}/shop.git`;
}

test("a project from a URL is pushed with the bot's login, which its check and its thread never see", async () => {
  const shop = await startShop({ start: false });
  const { bot, remote } = shop;
  const check = "! { env; git config -l; } | grep a-dumm[y]";
  const source = await serveWithLogin(remote);
  bot.configure({ projects: { shop: { source, channels: [bot.general], sandbox: false, check } } });
  await bot.start();
  const { thread, card } = await shop.task("cart.txt", "right");
  await shop.tapMerge(card, "Fix");
  const refused = await shop.mergeable(thread, card.id);
  expect(refused.content).toMatch(/Not merged.*403.*git login can reach and write/);

  git(remote, "config", "http.receivepack", "true");
  await shop.tapMerge(refused, "Fix");
  await bot.shows(thread, "**Merged**");
  expect([shop.subjects(), shop.onBase("cart.txt")]).toEqual([["Fix", "Begin"], "right"]);
  expect(bot.texts(thread).join("\n")).not.toContain("a-dummy");
});
