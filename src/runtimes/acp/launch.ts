import type { Session } from "../../domain/session.ts";
import { spawnAgent } from "./agent-process.ts";
import { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";
import type { Harness } from "./harnesses.ts";
import type { Launch } from "./pool.ts";
import { BobbinServer } from "./tool-server/bobbin-server.ts";

/** How to start an agent. A probe has no `session`, and gets no conversation and no tools. */
export function launchOf(deps: AcpDeps, key: string, wanted: Harness, cwd: string, session?: Session): Launch {
  const { confinement } = wanted;
  return {
    async spawn() {
      let connection: AcpConnection | undefined;
      const server =
        session &&
        deps.tools &&
        (await BobbinServer.open(deps, deps.tools, session, async (work) => connection?.useTool(work)));
      const isInTool = async (): Promise<boolean> => {
        await connection?.ready();
        return Boolean(connection?.relay.tools.unfinished().length);
      };
      const reachable = confinement && (server?.reachableFrom(confinement) ?? confinement);
      const harness = { ...wanted, confinement: reachable && { ...reachable, isInTool } };
      try {
        const child = await spawnAgent(deps, key, harness, cwd, async (text) => connection?.warn(text), session);
        connection = new AcpConnection(deps, harness, child, server);
        return connection;
      } catch (error) {
        await server?.close();
        throw error;
      }
    },
    async prepare(connection) {
      await connection.initialize();
      const state = session?.acp;
      if (!state) return;
      const { server } = connection;
      const open = (): Promise<void> => connection.open(cwd, state);
      if (!server || !wanted.startsMcpLate) return open();
      await server.awaitListing(open);
      if (server.wasDropped) await server.awaitListing(open);
    },
  };
}
