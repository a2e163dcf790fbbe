import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/base/waiting.ts";
import { isPublicAddress } from "../../src/tools/builtin/public-address.ts";
import { createWebFetchTool, webFetchTool } from "../../src/tools/builtin/web-fetch.ts";
import type { ToolOutput } from "../../src/tools/tool.ts";
import { createSite } from "../workspace/fixture.ts";
import { createCaller, heldClock } from "./fixture.ts";

const anyAddress = createWebFetchTool(() => true);

async function serve(listener: RequestListener): Promise<{ url: string; connections(): number }> {
  let connections = 0;
  const server = createServer(listener).on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, connections: () => connections };
}

async function fetchFrom(listener: RequestListener): Promise<ToolOutput> {
  const { url } = await serve(listener);
  return createCaller(createSite()).call(anyAddress, { url: url.replace("127.0.0.1", "localhost") });
}

test("only ordinary unicast addresses are public", () => {
  const special = [
    ...[
      "0.0.0.0",
      "127.0.0.1",
      "10.1.2.3",
      "172.16.0.1",
      "192.168.1.1",
      "169.254.1.1",
      "100.64.0.1",
      "198.18.0.1",
      "224.0.0.1",
      "255.255.255.255",
    ],
    ...["::", "::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::a00:1", "64:ff9b::a00:1", "2002:a00:1::", "name", ""],
  ];
  expect(special.filter(isPublicAddress)).toEqual([]);
  expect(["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"].every(isPublicAddress)).toBe(true);
});

test.each(["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])(
  "never connects to loopback as %s",
  async (host) => {
    const { url, connections } = await serve((_, response) => response.end());
    const result = createCaller(createSite()).call(webFetchTool, { url: url.replace("127.0.0.1", host) });
    await expect(result).rejects.toThrow("not a public address");
    expect(connections()).toBe(0);
  },
);

test("checks again after a redirect", async () => {
  let redirected = false;
  const inner = await serve((_, response) => response.end());
  const outer = await serve((_, response) => {
    redirected = true;
    response.writeHead(302, { location: inner.url }).end();
  });
  const result = createCaller(createSite()).call(
    createWebFetchTool(() => !redirected),
    { url: outer.url },
  );
  await expect(result).rejects.toThrow("not a public address");
  expect([outer.connections(), inner.connections()]).toEqual([1, 0]);
});

test("a confined session asks for each unlisted host that a redirect leads to, before it connects", async () => {
  const last = await serve((_, response) => response.end("page"));
  const to = (target) => serve((_, response) => response.writeHead(302, { location: `${target.url}/?x` }).end());
  const listed = await to(last);
  const first = await to(listed);
  const confinement = { network: [new URL(listed.url).host] };
  const { context, text } = createCaller(createSite(), { sandboxed: true }, { confinement });
  const [asked, decisions] = [[], ["deny", "session"]];
  Object.assign(context.turn, {
    ask: async (_, { detail }) => asked.push(detail) && { decision: decisions.shift(), by: { name: "Ada" } },
    update: async (change) => Object.assign(context.turn.session, change(context.turn.session)),
  });
  await expect(text(anyAddress, first)).rejects.toThrow("Ada denied");
  expect(last.connections()).toBe(0);
  for (const _ of ["asked", "granted"])
    expect(await text(anyAddress, first)).toBe(`[Redirected to ${last.url}/?x]\npage`);
  expect(asked).toEqual([`${last.url}/?x`, `${last.url}/?x`]);
});

test("turns HTML into text, with whole links", async () => {
  const html =
    '<h1>Title</h1><script>code()</script><p>See <a href="../b">this</a> &amp; more</p><table><tr><td>1<td>2</table>';
  const { text } = await fetchFrom((_, response) =>
    response.setHeader("content-type", "text/html; charset=utf-8").end(html),
  );
  expect(text).toMatch(/^Title\s+See this \[http:\/\/localhost:\d+\/b\] & more\s+1 \| 2/);
});

test("survives deeply nested HTML", async () => {
  const { text } = await fetchFrom((_, response) =>
    response.setHeader("content-type", "text/html").end(`Top${"<b>".repeat(10_000)}`),
  );
  expect(text).toContain("Top");
});

test("cuts a body that unpacks to a great size", async () => {
  const { text } = await fetchFrom((_, response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync("x".repeat(2 ** 23))),
  );
  expect(text.slice(2 ** 21)).toBe("\n[Cut at 2 MB]");
});

test("says what went wrong", async () => {
  expect(await fetchFrom((_, response) => response.writeHead(404).end("Gone"))).toEqual({
    text: "[HTTP 404]\nGone",
    failed: true,
  });
  await expect(fetchFrom((_, response) => response.setHeader("content-type", "image/png").end())).rejects.toThrow(
    "not text",
  );
  await expect(fetchFrom((_, response) => response.writeHead(302, { location: "/" }).end())).rejects.toThrow(
    "redirects more than 20 times",
  );
  await expect(createCaller(createSite()).call(webFetchTool, { url: "data:,x" })).rejects.toThrow("http://");
});

test("gives up on a server that never finishes", async () => {
  const asked = deferred();
  const { url } = await serve((_, response) => response.write("start", () => asked.resolve()));
  const clock = heldClock();
  const result = createCaller(createSite(), { clock }).call(anyAddress, { url });
  await asked.promise;
  clock.expire();
  await expect(result).rejects.toThrow("no full answer in 30s");
});
