import { once } from "node:events";
import { createServer } from "node:http";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { withTimeout } from "../src/base/waiting.ts";

test("a request that is never answered times out, also after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const server = createServer(() => runInNewContext("gc")()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const request = fetch(url, { signal: withTimeout(1000, new AbortController().signal) });
  await expect(request).rejects.toMatchObject({ name: "TimeoutError" });
});
