import { expect, test } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { createLogger } from "../../src/base/log.ts";
import { Secrets } from "../../src/base/secrets.ts";

test("a logged error keeps its cause, and drops its secrets and its request", async () => {
  const secret = "a-token-of-some-length";
  const lines = [];
  const settings = { env: { LOG_LEVEL: "info" }, secrets: new Secrets([secret]) };
  const log = await createLogger(settings, { write: (line) => lines.push(JSON.parse(line).err) });
  const cause = new AggregateError([new Error(`refused ${secret}`)]);
  log.error({ err: Object.assign(new Error("fetch failed", { cause }), { requestBody: "an attachment" }) });
  log.warn({ err: new Refusal("No.") });
  expect(lines).toEqual([
    { type: "Error", message: "fetch failed", cause: "refused [secret]", stack: expect.any(String) },
    { type: "Refusal", message: "No." },
  ]);
});
