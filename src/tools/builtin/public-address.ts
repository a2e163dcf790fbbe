import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import type { Dispatcher } from "undici";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

export type AddressCheck = (address: string) => boolean;

/** False for loopback, private, link-local and every other special range, also when wrapped in IPv6. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

/** Checks the very addresses that it connects to, so that neither a redirect nor a second DNS answer slips past. */
export async function guardedDispatcher(isAllowed: AddressCheck): Promise<Dispatcher> {
  const { Agent, buildConnector } = await import("undici");
  const refusal = (host: string): Refusal =>
    new Refusal(`${quote(host)} is not a public address; web_fetch reaches only those.`);
  const guardedLookup: LookupFunction = (host, options, callback) => {
    lookup(host, { ...options, all: true }, (error, addresses) => {
      if (error) callback(error, []);
      else if (addresses.every(({ address }) => isAllowed(address))) callback(null, addresses);
      else callback(refusal(host), []);
    });
  };
  // With autoSelectFamily, Node asks the lookup for a list.
  const connect = buildConnector({ lookup: guardedLookup, autoSelectFamily: true });
  return new Agent({
    connect(options, callback) {
      // Node looks up only names.
      if (isIP(options.hostname) && !isAllowed(options.hostname)) callback(refusal(options.hostname), null);
      else connect(options, callback);
    },
  });
}
