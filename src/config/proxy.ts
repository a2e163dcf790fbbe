import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import { unquote } from "../base/text.ts";

type Variables = NodeJS.Dict<string>;

export const PROXY_VARIABLE = /^(HTTPS?|ALL|NO)_PROXY$/i;

const withScheme = (typed: string): string => (typed.includes("://") ? typed : `http://${typed}`);

function isProxyUrl(typed: string): boolean {
  const url = URL.parse(typed);
  if (!url || !/^https?:$/.test(url.protocol)) return false;
  // A bare / # or ? in a password would make a host of the user's name, and a bare % cannot be decoded.
  return !/@/.test(url.pathname + url.search + url.hash) && !/%(?![\da-f]{2})/i.test(url.username + url.password);
}

/** The error never repeats the value, which may hold a password. */
export const proxyUrl = z
  .string()
  .transform(withScheme)
  .refine(
    isProxyUrl,
    "must be an HTTP proxy's address, such as http://user:password@proxy.example:3128, with a password's special characters percent-encoded. SOCKS is not supported",
  );

/** Leaves out of `.env` each proxy variable that the environment sets, in whichever letter case. */
export function withoutOverriddenProxies(fromFile: Variables, fromProcess: Variables): Variables {
  const overridden = Object.keys(fromProcess).flatMap((name) => (PROXY_VARIABLE.test(name) ? name.toUpperCase() : []));
  return Object.fromEntries(Object.entries(fromFile).filter(([name]) => !overridden.includes(name.toUpperCase())));
}

/** Each proxy's password in the forms that a program may print. With its host, a short one can be hidden too. */
export function proxySecrets(variables: Variables): string[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const login = PROXY_VARIABLE.test(name) && /:\/\/([^:]*):(.+)@(.*)/.exec(withScheme(unquote(value)));
    if (!login) return [];
    const [, user, password = "", host] = login;
    const header = Buffer.from(percentDecoded(`${user}:${password}`)).toString("base64");
    return [password, percentDecoded(password), `${user}:${password}@${host}`, header];
  });
}
