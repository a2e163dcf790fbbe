import { afterEach, expect, test, vi } from "vitest";
import { environmentSchema } from "../../src/config/environment.ts";
import { proxyChoice } from "../../src/proxy/choice.ts";

const PROXY = "http://proxy.test:3128";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["https://a.test", "", PROXY],
  ["http://a.test", "", undefined],
  ["https://127.1.2.3", "", undefined],
  ["https://[::1]:8080", "", undefined],
  ["https://a.test", "*", undefined],
  ["https://a.test", ".a.test", undefined],
  ["https://b.a.test", "a.test", undefined],
  ["https://ba.test", "a.test", PROXY],
  ["https://a.test", "a.test:443", undefined],
  ["https://a.test", "a.test:8443", PROXY],
  ["https://192.0.2.7", "192.0.2.0/24,2001:db8::/32", undefined],
  ["https://[2001:db8::7]", "192.0.2.0/24,2001:db8::/32", undefined],
  ["https://198.51.100.7", "192.0.2.0/24,2001:db8::/32", PROXY],
])("with only HTTPS_PROXY, %s and NO_PROXY=%s gives %s", (url, NO_PROXY, wanted) => {
  for (const name of ["https_proxy", "no_proxy", "all_proxy"]) vi.stubEnv(name, "socks5://other.test");
  expect(proxyChoice(environmentSchema.parse({ HTTPS_PROXY: PROXY, NO_PROXY }))(new URL(url))).toBe(wanted);
});
