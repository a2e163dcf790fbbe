import type { Environment } from "../config/environment.ts";

/** Sends this process's HTTP and WebSocket traffic through the operator's proxies, if there are any. */
export async function followProxies(env: Environment): Promise<void> {
  if (env.HTTPS_PROXY || env.HTTP_PROXY) (await import("./transports.ts")).installProxies(env);
}
