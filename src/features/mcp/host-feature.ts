import { unlessAborted } from "../../base/waiting.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { denialOf, policyOf } from "../../tools/policy.ts";
import { MCP } from "./contract.ts";
import { McpServer } from "./server.ts";

/** Puts the tools of `mcp.servers` in the registry. A server starts when a session first could use it. */
export const mcp: CreateHostFeature = (host) => {
  const { settings, tools } = host;
  const servers = Object.entries(settings.config.mcp.servers).map(
    ([name, config]) => new McpServer(host, name, config),
  );

  return {
    contracts: [MCP.servedBy({ status: () => Promise.all(servers.map((server) => server.status())) })],

    async openSession(session) {
      for (const server of servers) {
        if (!denialOf(server.traits, policyOf(settings, session, { bound: false }))) server.prepare();
      }
    },

    beforeTurn: (turn) => unlessAborted(tools.arrived(), turn.signal),

    async stop() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
};
