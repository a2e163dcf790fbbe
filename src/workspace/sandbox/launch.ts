import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";
import type { ProcessSpec } from "../programs/spec.ts";
import type { Gateway } from "./gateway.ts";
import { type Launch, shellWord } from "./wrapper.ts";

/** Where the gateway shows inside, on Linux. */
const PROXY_PORT = 3128;
const PROXY_NAMES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
/** They replace the operator's from the start, so that no process inside holds a proxy's password. */
const PROXY_VARIABLES = {
  ...Object.fromEntries(PROXY_NAMES.map((name) => [name, `http://127.0.0.1:${PROXY_PORT}`])),
  GIT_SSH_COMMAND: `ssh -o ControlPath=none -o ProxyCommand='socat - PROXY:127.0.0.1:%h:%p,proxyport=${PROXY_PORT}'`,
};
const LOOPBACK = "localhost,127.0.0.1,::1";

/** The gateway's relay starts while the sandbox is still being closed, so this wait is short. */
const AWAIT_GATEWAY = `while ((SECONDS < 5)) && { read -rd '' counts </proc/net/sockstat; [[ $counts == *'TCP: inuse 0 '* ]]; }; do :; done`;

/** The scripts that start a program inside the sandbox, and the variables that they need. */
export function launchOf(
  settings: Settings,
  { command, args }: ProcessSpec,
  gateway: Gateway | undefined,
): Launch & { env: Record<string, string> } {
  // The words travel in variables, since quoting them three times over could outgrow a command line.
  const words = Object.fromEntries([command, ...args].map((word, index) => [`BOBBIN_WORD_${index}`, word]));
  const names = Object.keys(words);
  const socat = shellWord(findOnPath("socat", settings) ?? "socat");
  const script = [
    `set -- ${names.map((name) => `"$${name}"`).join(" ")}`,
    'export TMPDIR="$BOBBIN_TMPDIR"',
    `unset BOBBIN_TMPDIR ${names.join(" ")}`,
    // On macOS the library would send private networks past the proxy, to nowhere.
    ...(gateway ? [`export NO_PROXY=${LOOPBACK} no_proxy=${LOOPBACK} NODE_USE_ENV_PROXY=1`] : []),
    ...(gateway?.socket ? [AWAIT_GATEWAY, ...gateway.localPorts.map((local) => localRelay(socat, local))] : []),
    'exec "$@"',
  ].join("\n");
  if (!gateway?.socket) return { prelude: "", script, env: words };
  return { prelude: gatewayRelay(socat, gateway.socket), script, env: { ...words, ...PROXY_VARIABLES } };
}

function gatewayRelay(socat: string, socket: string): string {
  const listen = `TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,reuseaddr,backlog=4096`;
  return `${socat} ${listen} ${shellWord(`UNIX-CONNECT:${socket}`)} >/dev/null 2>&1 &`;
}

/** The sandbox has its own loopback. This shows a listed port of the machine there, also to clients that know no proxy. */
function localRelay(socat: string, { host, port }: Gateway["localPorts"][number]): string {
  const [listen, table] =
    host === "[::1]"
      ? [`TCP6-LISTEN:${port},bind=${host}`, "tcp6"]
      : [`TCP4-LISTEN:${port},bind=${host === "localhost" ? "127.0.0.1" : host}`, "tcp"];
  const onward = `PROXY:127.0.0.1:${host}:${port},proxyport=${PROXY_PORT}`;
  const listening = `:${port.toString(16).toUpperCase().padStart(4, "0")} 0000`;
  return `(${socat} -t 600 '${listen},fork,reuseaddr,backlog=512' '${onward}' </dev/null >/dev/null 2>&1 &
    until [[ $(</proc/net/${table}) == *'${listening}'* ]] || ! kill -0 $! 2>/dev/null; do :; done)`;
}
