import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { monitoringPortOf, serveMonitoring } from "./server.ts";

/** Reports spending to the front, and gives a worker that is a process of its own a health check. */
export const monitoring: CreateHostFeature = (host) => {
  const { settings, bus } = host;
  let close: (() => void) | undefined;
  return {
    async start() {
      const port = monitoringPortOf(settings);
      if (port !== undefined && settings.env.DATABASE_URL) close = await serveMonitoring(host, port);
    },
    stop: async () => close?.(),
    afterUsage: async ({ session }, usage) =>
      bus.publish("lifecycle", { type: "charged", sessionKey: session.key, usage }),
  };
};
