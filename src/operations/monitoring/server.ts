import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { within } from "../../base/waiting.ts";
import type { Settings } from "../../config/settings.ts";
import type { Services } from "../../transport/services.ts";

const STORE_ANSWERS_WITHIN = 2 * SECOND;
const PLAIN = "text/plain; charset=utf-8";
/** https://prometheus.io/docs/instrumenting/exposition_formats/ */
const PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8";

/** What only the process that faces Discord has. */
export interface FrontProbes {
  isConnected(): boolean;
  metrics(): Promise<string>;
}

export function monitoringPortOf({ env, config }: Settings): number | undefined {
  return env.BOBBIN_HTTP_PORT ? Number(env.BOBBIN_HTTP_PORT) : config.http.port;
}

/**
 * Returns whether `read` ended in time. The store's operations wait through an outage, so no more are begun during
 * one.
 */
export async function tryReading({ health, clock }: Services, read: () => Promise<unknown>): Promise<boolean> {
  return !health.trouble && (await within(clock, STORE_ANSWERS_WITHIN, Promise.all([read()]))) !== undefined;
}

/** Serves `/healthz`, and with `front` also `/metrics`. Returns what stops it. */
export async function serveMonitoring(services: Services, port: number, front?: FrontProbes): Promise<() => void> {
  const { settings, log } = services;
  const { host } = settings.config.http;

  async function answer(path: string, response: ServerResponse): Promise<void> {
    const send = (status: number, body: string, type = PLAIN): void =>
      void response.writeHead(status, { "content-type": type }).end(body);
    if (path === "/metrics" && front) return send(200, await front.metrics(), PROMETHEUS);
    if (path !== "/healthz") return send(404, `There is only /healthz${front ? " and /metrics" : ""}.\n`);
    // The causes stay in the log: this page needs no login.
    if (!(await tryReading(services, () => services.store.outbox.find("none"))))
      return send(503, "The database is failing.\n");
    if (front && !front.isConnected()) return send(503, "Discord's gateway is not connected.\n");
    send(200, "ok\n");
  }

  const server = createServer(({ url = "" }, response) => {
    answer(url.replace(/\/?(\?.*)?$/, ""), response).catch((error: unknown) => {
      log.warn({ err: error }, "A monitoring request failed.");
      response.writeHead(500).end();
    });
  });
  try {
    await once(server.listen(port, host), "listening");
    log.info({ address: server.address() }, "The health check is served.");
  } catch (error) {
    // People's messages matter more than this port.
    log.error(`No health check is served (${messageOf(error)}). Change \`http\` in the config, or BOBBIN_HTTP_PORT.`);
  }
  return () => server.close().closeAllConnections();
}
