import { join } from "node:path";
import { XDG_FOLDERS } from "./home.ts";

const PROXY_NAMES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
const LOOPBACK = "localhost,127.0.0.1,::1";

/** They replace the operator's from the start, so that no process inside holds a proxy's password. */
export function proxyVariables({ origin, hostname, port }: URL): Record<string, string> {
  return {
    ...Object.fromEntries(PROXY_NAMES.map((name) => [name, origin])),
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: origin,
    YARN_HTTPS_PROXY: origin,
    GIT_SSH_COMMAND: `ssh -o ControlPath=none -o ProxyCommand='socat - PROXY:${hostname}:%h:%p,proxyport=${port}'`,
  };
}

/** These are set only inside, so that no program outside reads its settings from a folder that the session can write. */
export function homeVariables(home: string, tmp: string, { hostname, port }: URL): Record<string, string> {
  // Java reads neither HOME nor the proxy variables.
  const java = [
    `"-Duser.home=${home}"`,
    ...["http", "https"].flatMap((scheme) => [`-D${scheme}.proxyHost=${hostname}`, `-D${scheme}.proxyPort=${port}`]),
  ];
  return {
    HOME: home,
    TMPDIR: tmp,
    ...Object.fromEntries(Object.entries(XDG_FOLDERS).map(([name, folder]) => [name, join(home, folder)])),
    JAVA_TOOL_OPTIONS: java.join(" "),
  };
}
