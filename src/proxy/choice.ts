import ipaddr from "ipaddr.js";
import { getProxyForUrl } from "proxy-from-env";
import type { Environment } from "../config/environment.ts";

/** A proxy would take these for its own machine. */
const LOOPBACK = ["localhost", "127.0.0.0/8", "0.0.0.0", "::1"];

/** Returns the proxy for an address, or nothing where it is reached directly. */
export type ProxyChoice = (url: URL) => string | undefined;

/** As in curl, a name covers its subdomains, and an IPv6 address needs no brackets. */
function patternsFor(entry: string): string[] {
  if (ipaddr.IPv6.isValid(entry)) return [`[${entry}]`];
  const name = entry.replace(/^\*?\./, "");
  return [name, `.${name}`];
}

export function proxyChoice({ HTTP_PROXY, HTTPS_PROXY, NO_PROXY = "" }: Environment): ProxyChoice {
  const direct = [...LOOPBACK, ...NO_PROXY.split(/[,\s]+/).filter(Boolean)];
  const ranges = direct.filter((entry) => ipaddr.isValidCIDR(entry)).map((entry) => ipaddr.parseCIDR(entry));
  const proxies = { http_proxy: HTTP_PROXY, https_proxy: HTTPS_PROXY, no_proxy: direct.flatMap(patternsFor).join() };
  // The library reads only the process's environment, and prefers these names to those in capitals.
  for (const [name, value] of Object.entries(proxies)) if (value) process.env[name] = value;

  return (url) => {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    if (ipaddr.isValid(host) && ipaddr.subnetMatch(ipaddr.process(host), { direct: ranges }) === "direct")
      return undefined;
    // Where the scheme has no proxy, the library would turn to ALL_PROXY, which is mostly SOCKS.
    return (url.protocol === "https:" ? HTTPS_PROXY : HTTP_PROXY) && (getProxyForUrl(url.href) || undefined);
  };
}
