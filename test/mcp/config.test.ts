import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";

function load(servers, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "bobbin.json5"), JSON.stringify({ mcp: { servers } }));
  return loadSettings(folder, env);
}

test("an entry from a .mcp.json is read, with its variables and their fallbacks, and its secrets are known", () => {
  const { config, secrets } = load(
    {
      "Brave Search": {
        command: "x",
        args: [`--key=\${A_KEY}`, "postgres://me:the-long-password@db/x"],
        env: { REGION: `\${REGION:-somewhere-far-off}` },
      },
      api: {
        type: "HTTP",
        url: `\${BASE:-http://127.0.0.1}/mcp?token=token-in-the-query`,
        headers: { Authorization: "Bearer token-in-a-header" },
      },
    },
    { A_KEY: "key-from-the-process" },
  );
  expect(config.mcp.servers.api.url).toMatch(/^http:\/\/127\.0\.0\.1\/mcp/);
  expect(
    secrets.hide("key-from-the-process the-long-password token-in-the-query token-in-a-header somewhere-far-off"),
  ).toBe("[secret] [secret] [secret] [secret] somewhere-far-off");
});

test.for([
  [{ a: {} }, "mcp.servers.a needs either a command or a url"],
  [{ a: { type: "http", command: "x" } }, 'has the type "http", which needs a url'],
  [{ a: { command: "x", autoApprove: [] } }, "autoApprove is not a setting. Allowed here: type, command"],
  [{ "a.b": { command: "x" }, A_b: { command: "x" } }, 'A_b would give its tools the same names as "a.b"'],
  [{ a: { command: "x", env: { KEY: `\${NOPE}` } } }, "reads NOPE, which is not set"],
])("%j is refused with its cause", ([servers, cause]) => {
  expect(() => load(servers)).toThrow(cause);
});
