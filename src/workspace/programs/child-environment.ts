import { PROXY_VARIABLE } from "../../config/proxy.ts";
import type { Settings } from "../../config/settings.ts";

const INHERITED = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|TERM)$/,
  /^(LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))$/,
  /^XDG_(CONFIG|DATA|CACHE|STATE)_HOME$/,
  PROXY_VARIABLE,
  /^(SSL_CERT_FILE|SSL_CERT_DIR|NODE_EXTRA_CA_CERTS)$/,
];

/** The few variables that a child process inherits. */
export function childEnvironment({ variables }: Settings): Record<string, string> {
  const inherited = Object.entries(variables).flatMap(([name, value]): [string, string][] =>
    value !== undefined && INHERITED.some((pattern) => pattern.test(name)) ? [[name, value]] : [],
  );
  return Object.fromEntries(inherited);
}
