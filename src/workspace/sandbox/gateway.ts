import { lookup } from "node:dns";
import type { Server } from "node:http";
import { LOOPBACK_HOST } from "../../config/sandbox.ts";
import type { Settings } from "../../config/settings.ts";
import { sharedLookup } from "./shared-lookup.ts";

/** Decides on the hosts that a session asks for. Entries are as in `sandbox.network`. */
export interface HostPolicy {
  allowed(): Promise<string[]>;
  onRefused(entry: string): void;
}

/** A confined session's only way out: an HTTP proxy that passes the allowed hosts. It does not listen yet. */
export async function createGateway({ variables }: Settings, policy: HostPolicy): Promise<Server> {
  const [{ createHttpProxyServer }, { matchesDomainPatternWithPort }, { createResolvedAddressGuard }, parent] =
    await Promise.all([
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
    ]);
  const variable = (name: string): string => variables[name.toLowerCase()] ?? variables[name] ?? "";
  const resolve = sharedLookup(lookup);
  let allowed: string[] = [];
  return createHttpProxyServer({
    async filter(port, spelled) {
      const host = parent.isValidHost(spelled) ? parent.canonicalizeHost(spelled) : undefined;
      if (!host) return false;
      allowed = await policy.allowed();
      if (allowed.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
      policy.onRefused(entryFor(host, port));
      return false;
    },
    // A listed name must not lead to this machine, unless its address is listed too.
    lookupFor: (port) => createResolvedAddressGuard({ allowedDomains: allowed, resolve }).lookupFor(port),
    parentProxy: parent.resolveParentProxy({
      http: variable("HTTP_PROXY") || variable("ALL_PROXY"),
      https: variable("HTTPS_PROXY") || variable("HTTP_PROXY") || variable("ALL_PROXY"),
      noProxy: variable("NO_PROXY"),
    }),
  });
}

/** What `sandbox.network` would have to list. */
function entryFor(host: string, port: number): string {
  const name = host.includes(":") ? `[${host}]` : host;
  return [80, 443].includes(port) && !LOOPBACK_HOST.test(name) ? name : `${name}:${port}`;
}
