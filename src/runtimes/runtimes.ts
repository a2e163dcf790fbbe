import { DISCORD_ADDRESS } from "../backend/backend.ts";
import { ShuttingDown } from "../errors.ts";
import type { Services } from "../services.ts";
import type { DiscordApi } from "../sessions/api.ts";
import { refuseDamaged } from "../sessions/damage.ts";
import { lists } from "../sessions/directory.ts";
import { agentForConversation } from "../sessions/no-model.ts";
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
  /** Undefined while no coding agent has run. */
  acpIfLoaded(): Promise<AcpRuntime> | undefined;
  release(session: Session): Promise<void>;
  close(): Promise<void>;
}

export function createRuntimes(services: Services, processes: Processes): Runtimes {
  const { settings, clock, log, store } = services;
  let loadedAcp: Promise<AcpRuntime> | undefined;
  let loadedNative: Promise<import("./native/runtime.ts").NativeRuntime> | undefined;
  let closed = false;

  /** Only a conversation that was ever resumed has a holder. */
  async function holdConversation({ key, acp }: Session): Promise<void> {
    const [holder] = (acp?.sessionId && (await store.directory.get(lists.holders(acp.sessionId)))) || [];
    if (holder && holder !== key) await services.bus.remote<DiscordApi>(DISCORD_ADDRESS).takeConversation({ key });
  }

  /** Keys and rules can change between two starts, and a channel's session outlives them. */
  async function chooseRuntime(turn: ActiveTurn): Promise<void> {
    const agent = agentForConversation(settings, turn.session);
    if (agent === turn.session.acp) return;
    await (await loadedAcp)?.release(turn.session.key);
    await turn.update(() => ({ acp: agent, context: undefined }));
  }

  async function acp(): Promise<AcpRuntime> {
    if (closed) throw new ShuttingDown();
    loadedAcp ??= import("./acp/runtime.ts").then(({ createAcpRuntime }) =>
      createAcpRuntime({ settings, clock, log, processes, holdConversation, readBlob: store.blobs.get }),
    );
    return loadedAcp;
  }

  return {
    acp,
    acpIfLoaded: () => loadedAcp,
    async run(turn, peers) {
      refuseDamaged(turn.session, turn.transcript);
      await chooseRuntime(turn);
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
