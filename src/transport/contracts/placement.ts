import type { Session } from "../../domain/session.ts";
import type { Spawned, SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import { defineContract } from "./contract.ts";

export interface Offer {
  models: string[];
  harnesses: string[];
  busy: number;
  /** It is stopping: a new session would wait for its next start. */
  draining: boolean;
}

/** What the front asks of workers to choose one for a session, and to start it there. */
export interface PlacementApi {
  /** What it can run, and its load. */
  offer(input: Record<string, never>): Promise<Offer>;
  /** Refuses unless it has the folder, the model or the harness that this session needs. It starts nothing. */
  checkSpawn(request: SpawnRequest): Promise<SpawnPlan>;
  checkChannelSession(input: { session: Session }): Promise<Pick<Session, "acp">>;
  checkHarness(input: { harness?: string }): Promise<void>;
  spawn(request: SpawnRequest): Promise<Spawned>;
  /** The model and the folder that a session gets on this worker, whose keys and data folder may decide them. */
  defaultsOf(input: { session: Session }): Promise<Pick<Session, "models" | "cwd" | "acp">>;
}

export const PLACEMENT = defineContract<PlacementApi>("placement");
