import type { Settings } from "../../config/settings.ts";
import type { ProcessSpec } from "../processes/child.ts";
import { findOnPath } from "../processes/find-program.ts";
import type { Gateway } from "./gateway.ts";
import { shellWord } from "./wrapper.ts";

/** Where the library shows the gateway inside, on Linux. */
const PROXY_PORT = 3128;
const LOOPBACK = "localhost,127.0.0.1,::1";

/** The script that starts a program inside the sandbox, and the variables that it needs. */
export function launchOf(
  settings: Settings,
  { command, args }: ProcessSpec,
  gateway: Gateway | undefined,
): { script: string; env: Record<string, string> } {
  // The words travel in variables, since quoting them three times over could outgrow a command line.
  const words = Object.fromEntries([command, ...args].map((word, index) => [`BOBBIN_WORD_${index}`, word]));
  const names = Object.keys(words);
  const script = [
    `set -- ${names.map((name) => `"$${name}"`).join(" ")}`,
    'export TMPDIR="$BOBBIN_TMPDIR"',
    `unset BOBBIN_TMPDIR ${names.join(" ")}`,
    // The library would send private networks past the proxy, to nowhere.
    ...(gateway ? [`export NO_PROXY=${LOOPBACK} no_proxy=${LOOPBACK} NODE_USE_ENV_PROXY=1`] : []),
    ...(gateway?.socket ? gateway.localPorts.map((local) => relay(settings, local)) : []),
    'exec "$@"',
  ];
  return { script: script.join("\n"), env: words };
}

/** The sandbox has its own loopback. This shows a listed port of the machine there, also to clients that know no proxy. */
function relay(settings: Settings, { host, port }: Gateway["localPorts"][number]): string {
  const socat = shellWord(findOnPath("socat", settings) ?? "socat");
  const [listen, table] =
    host === "[::1]"
      ? [`TCP6-LISTEN:${port},bind=${host}`, "tcp6"]
      : [`TCP4-LISTEN:${port},bind=${host === "localhost" ? "127.0.0.1" : host}`, "tcp"];
  const onward = `PROXY:127.0.0.1:${host}:${port},proxyport=${PROXY_PORT}`;
  const listening = `:${port.toString(16).toUpperCase().padStart(4, "0")} 0000`;
  return `(${socat} -t 600 '${listen},fork,reuseaddr,backlog=512' '${onward}' </dev/null >/dev/null 2>&1 &
    until [[ $(</proc/net/${table}) == *'${listening}'* ]] || ! kill -0 $! 2>/dev/null; do :; done)`;
}
