import { RESTEvents, Status } from "discord.js";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { monitoringPortOf, serveMonitoring } from "../../src/operations/monitoring/server.ts";

export function frontFeature(bot: Bot): FrontFeature {
  const { client, settings } = bot;
  const port = monitoringPortOf(settings);
  if (port === undefined) return {};
  let close: (() => void) | undefined;
  let isStopped = false;
  return {
    async load() {
      const metrics = (await import("../../src/operations/monitoring/metrics.ts")).createMetrics(bot);
      client.rest.on(RESTEvents.Response, (_, { status }) => status >= 400 && metrics.countRefusal(status));
      // The client stays "ready" through a lost connection; its shards do not.
      const isConnected = (): boolean =>
        client.isReady() && client.ws.shards.every(({ status }) => status === Status.Ready);
      close = await serveMonitoring(bot, port, { isConnected, metrics: metrics.text });
      if (isStopped) close();
    },
    stop() {
      isStopped = true;
      close?.();
    },
  };
}
