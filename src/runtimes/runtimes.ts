import { ShuttingDown } from "../base/errors.ts";
import { DISCORD_ADDRESS } from "../domain/addresses.ts";
import type { Ending } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import type { Peers } from "../tools/peers.ts";
import type { ToolRegistry } from "../tools/registry.ts";
import { FRONT_SESSIONS } from "../transport/contracts/front-sessions.ts";
import type { WorkerServices } from "../transport/services.ts";
import type { Processes } from "../workspace/processes/processes.ts";
import type { AcpRuntime } from "./acp/runtime.ts";
import type { Turn } from "./runtime.ts";

/** Both runtimes. Each is loaded when a session first needs it. */
export interface Runtimes {
  run(turn: Turn, peers: Peers): Promise<Ending>;
  acp(): Promise<AcpRuntime>;
  /** Undefined while no coding agent has run. */
  acpIfLoaded(): Promise<AcpRuntime> | undefined;
  release(session: Session): Promise<void>;
  close(): Promise<void>;
}

export function createRuntimes(services: WorkerServices, processes: Processes, tools: ToolRegistry): Runtimes {
  const { settings, reloader, clock, log, store, worker } = services;
  let loadedAcp: Promise<AcpRuntime> | undefined;
  let loadedNative: Promise<import("./native/runtime.ts").NativeRuntime> | undefined;
  let closed = false;

  /** Only a conversation that was ever resumed has a holder. */
  async function holdConversation({ key, acp }: Session): Promise<void> {
    const holder = acp?.sessionId && (await store.agentSessions.holderOf(acp.sessionId));
    if (holder && holder !== key) await FRONT_SESSIONS.at(services.bus, DISCORD_ADDRESS).takeConversation({ key });
  }

  async function acp(): Promise<AcpRuntime> {
    if (closed) throw new ShuttingDown();
    loadedAcp ??= import("./acp/runtime.ts").then(
      ({ AcpRuntime }) =>
        new AcpRuntime({
          settings,
          reloader,
          clock,
          log,
          processes,
          tools,
          holdConversation,
          notePlan: (harness, meters) =>
            store.planUsage.save({ id: `${worker}/${harness}`, worker, harness, at: clock.now(), meters }),
          readBlob: store.blobs.find,
        }),
    );
    return loadedAcp;
  }

  async function run(turn: Turn, peers: Peers): Promise<Ending> {
    if (turn.session.acp) return (await acp()).run(turn, peers);
    loadedNative ??= import("./native/runtime.ts").then(
      ({ NativeRuntime }) => new NativeRuntime(services, processes, tools),
    );
    return (await loadedNative).run(turn, peers);
  }

  return {
    acp,
    acpIfLoaded: () => loadedAcp,
    // A coding agent or a background command outlives the turn, and what follows the turn must see its commits.
    run: (turn, peers) => run(turn, peers).finally(() => processes.sandbox.settle(turn.session.key)),
    async release({ key }) {
      await (await loadedAcp)?.release(key);
      await processes.endAllOf(key);
    },
    async close() {
      closed = true;
      await (await loadedAcp)?.close();
      await processes.close();
    },
  };
}
