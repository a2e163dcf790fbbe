import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import type { PromptMessage } from "../../domain/entry.ts";
import type { Turn } from "../runtime.ts";
import type { AcpConnection } from "./connection.ts";
import { promptOf } from "./content.ts";
import type { AcpDeps } from "./deps.ts";

const METHOD = "_session/steering";
/** Without this, an agent that has just finished starts a turn of its own, which nobody would be waiting for. */
const ONLY_MID_TURN = { steering: { idleBehavior: "promptRequired" } };
const taken = z.object({ outcome: z.enum(["injected", "startedNewTurn"]) });

/** Feeds messages into the running prompt. The result stops that, and settles once none is on its way. */
export function startSteering(deps: AcpDeps, connection: AcpConnection, turn: Turn): () => Promise<void> {
  const { process, sessionId, abilities } = connection;
  let open = abilities.steers;
  let offers: Promise<unknown> = Promise.resolve();

  const inject = async (messages: PromptMessage[]): Promise<boolean> => {
    const { blocks, notice } = await promptOf(deps, messages, { ...abilities, name: process.name });
    try {
      await turn.beforeModelCall();
      const params = { sessionId, prompt: blocks, _meta: ONLY_MID_TURN };
      if (!taken.safeParse(await process.call(METHOD, (agent) => agent.request(METHOD, params))).success) return false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      deps.log.debug({ err: error }, "A steering message waits for the next turn");
      return false;
    }
    if (notice) await turn.notify(notice);
    return true;
  };
  const offer = (): void => {
    const offered = offers.then(() => open && !turn.signal.aborted && turn.steer(inject));
    inBackground(deps.log, "steering an agent", offered);
    offers = Promise.allSettled([offered]);
  };

  if (open) {
    turn.onSteer(offer);
    offer();
  }
  return async () => {
    open = false;
    await offers;
  };
}
