import type { Activity } from "../domain/activity.ts";
import type { AgentSession, AgentState, Choice, Diagnosis } from "../domain/coding-agent.ts";
import type { Place } from "../domain/place.ts";
import type { QueueMode, Session } from "../domain/session.ts";
import type { Spawned, SpawnRequest } from "../domain/spawn.ts";

export interface Offer {
  models: string[];
  harnesses: string[];
  busy: number;
  /** It is stopping: a new session would wait for its next start. */
  draining: boolean;
}

export interface Diff {
  branch: string;
  files: { path: string; added: number; removed: number }[];
  /** The bus carries JSON, and a patch need not be UTF-8. */
  patchBase64: string;
  hidesSecrets: boolean;
  truncated: boolean;
}

/** What the Discord process asks of a worker. */
export interface WorkerApi {
  /** What it can run, and its load. */
  offer(input: Record<string, never>): Promise<Offer>;
  /** Refuses unless it has the folder, the model or the harness that this session needs. */
  checkSpawn(request: SpawnRequest): Promise<void>;
  checkChannelSession(input: { session: Session }): Promise<Pick<Session, "acp">>;
  checkHarness(input: { harness?: string }): Promise<void>;
  spawn(request: SpawnRequest): Promise<Spawned>;
  /** Its sessions that have work. */
  activity(input: Record<string, never>): Promise<Activity[]>;
  /** The model and the folder that a session gets on this worker, whose keys and data folder may decide them. */
  defaultsOf(input: { session: Session }): Promise<Pick<Session, "models" | "cwd" | "acp">>;
  isBusy(input: { key: string }): Promise<boolean>;
  /** Gives how many sessions had work. */
  stop(input: { key: string; by: string }): Promise<number>;
  /** Stops what its coding agent does between turns. Gives whether it was at that. */
  stopLateWork(input: { key: string }): Promise<boolean>;
  /** Ends the process that has this conversation of a coding agent's loaded. */
  unloadConversation(input: { agentSessionId: string }): Promise<void>;
  /** Stops it and archives it. */
  close(input: { key: string; by: string }): Promise<void>;
  reset(input: { key: string; by: string }): Promise<void>;
  /** With no model, back to the agent's. Gives the model now in use. */
  setModel(input: { key: string; model?: string }): Promise<string>;
  setQueueMode(input: { key: string; queueMode: QueueMode }): Promise<void>;
  diff(input: { key: string }): Promise<Diff>;
  inspectAgent(input: { key: string; start: boolean }): Promise<AgentState>;
  chooseForAgent(input: { key: string; setting: "mode" | "model"; value: string; mayLoosen: boolean }): Promise<Choice>;
  listAgentSessions(input: { harness?: string; caller: Session }): Promise<AgentSession[]>;
  diagnoseAgents(input: { harness?: string; caller: Session }): Promise<Diagnosis[]>;
}

export interface ThreadRequest {
  session: Session;
  /** Where it was asked for. */
  at: Place;
  memberId: string;
  task?: string;
  /** An earlier attempt may have made the thread without recording it. */
  isRetry?: boolean;
}

/** Discord's limit on new threads is reached. Nothing was opened, and the request can be made again at `opensAt`. */
export interface ThreadWait {
  opensAt: number;
}

/** What a worker asks of the Discord process. */
export interface DiscordApi {
  /** Opens, binds and introduces the session's thread; gives the one it has, if it has one. */
  openThread(request: ThreadRequest): Promise<Place | ThreadWait>;
  /** Lists a person's spawn where `/subagents list` looks. */
  listSpawn(input: { session: Session }): Promise<void>;
  /** Refuses unless the person may continue this session of an ACP agent. */
  checkResume(input: { userId: string; place: Place; resumeSessionId: string }): Promise<void>;
  /** Makes the session the one that holds its agent's conversation. Refuses while another has that open. */
  takeConversation(input: { key: string }): Promise<void>;
}
