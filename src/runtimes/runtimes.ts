import { ShuttingDown } from "../errors.ts";
import type { Services } from "../services.ts";
import type { Peers } from "../sessions/peers.ts";
import type { Ending } from "../sessions/run.ts";
import type { Session } from "../sessions/session.ts";
import type { ActiveTurn } from "../sessions/turn/active-turn.ts";
import type { Processes } from "../workspace/processes.ts";
import type { AcpRuntime } from "./acp/controls.ts";

/** Both runtimes. Each is loaded when a session first needs it. */
export interface Runtimes {
  run(turn: ActiveTurn, peers: Peers): Promise<Ending>;
  acp(): Promise<AcpRuntime>;
  release(session: Session): Promise<void>;
  close(): Promise<void>;
}

export function createRuntimes(services: Services, processes: Processes): Runtimes {
  const { settings, clock, log, store } = services;
  let loadedAcp: Promise<AcpRuntime> | undefined;
  let loadedNative: Promise<import("./native/runtime.ts").NativeRuntime> | undefined;
  let closed = false;

  async function acp(): Promise<AcpRuntime> {
    if (closed) throw new ShuttingDown();
    loadedAcp ??= import("./acp/runtime.ts").then(({ createAcpRuntime }) =>
      createAcpRuntime({ settings, clock, log, processes, readBlob: store.blobs.get }),
    );
    return loadedAcp;
  }

  return {
    acp,
    async run(turn, peers) {
      if (turn.session.acp) return (await acp()).run(turn);
      loadedNative ??= import("./native/runtime.ts").then(
        ({ NativeRuntime }) => new NativeRuntime(services, processes),
      );
      return (await loadedNative).run(turn, peers);
    },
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
