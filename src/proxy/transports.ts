import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Agent, type buildConnector, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
import { messageOf } from "../base/errors.ts";
import type { Environment } from "../config/environment.ts";
import { type ProxyChoice, proxyChoice } from "./choice.ts";

/**
 * A failure to connect becomes a plain error that names the proxy. With its own errors, undici would redial without
 * pause or end a proxy that hangs up, and `fetch` would report a refused login as a cancelled request.
 */
function agentFor(uri: string): ProxyAgent {
  const factory = (origin: string | URL, options: Pool.Options): Pool => {
    const dial = options.connect as buildConnector.connector;
    const connect: buildConnector.connector = (target, callback) =>
      dial(target, (cause, socket) => {
        if (!cause) return callback(null, socket);
        callback(new Error(`No connection through the proxy at ${new URL(uri).host}: ${messageOf(cause)}`), null);
      });
    return new Pool(origin, { ...options, connect });
  };
  // Many proxies open a tunnel only to port 443, so plain HTTP is forwarded.
  return new ProxyAgent({ uri, factory, proxyTunnel: false });
}

/** Serves `fetch` and discord.js's REST calls. `web_fetch` has a dispatcher of its own, which guards its addresses. */
function proxyRequests(proxyFor: ProxyChoice): void {
  const factory = (origin: string | URL, options: object): Pool | ProxyAgent => {
    const uri = proxyFor(new URL(origin));
    return uri ? agentFor(uri) : new Pool(origin, options);
  };
  setGlobalDispatcher(new Agent({ factory }));
}

function isWebSocketHandshake(options: unknown): options is RequestOptions {
  const { headers } = Object(options);
  return headers?.Upgrade === "websocket";
}

/** discord.js takes no agent for its gateway, and `ws` passes over the global one, so it is added to the handshake. */
function proxyWebSockets(transport: typeof http | typeof https, scheme: string, proxyFor: ProxyChoice): void {
  const { request } = transport;
  transport.request = (first: unknown, ...rest: unknown[]): ClientRequest => {
    if (!isWebSocketHandshake(first)) return Reflect.apply(request, transport, [first, ...rest]);
    const host = first.host?.includes(":") ? `[${first.host}]` : first.host;
    const proxy = proxyFor(new URL(`${scheme}://${host}:${first.port}`));
    return Reflect.apply(request, transport, [
      proxy ? { ...first, agent: new HttpsProxyAgent(proxy) } : first,
      ...rest,
    ]);
  };
}

export function installProxies(env: Environment): void {
  const proxyFor = proxyChoice(env);
  proxyRequests(proxyFor);
  proxyWebSockets(http, "http", proxyFor);
  proxyWebSockets(https, "https", proxyFor);
}
