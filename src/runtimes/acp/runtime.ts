import { randomUUID } from "node:crypto";
import { formatDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import { isSandboxed, workspaceOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { AgentSession, AgentState, Choice, Diagnosis, TerminalCommand } from "../../domain/coding-agent.ts";
import type { Ending } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import type { Peers } from "../../tools/peers.ts";
import type { Runtime, Turn } from "../runtime.ts";
import { type AgentConfinement, probeConfinement, sessionConfinement } from "./confinement/agent-confinement.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";
import { ContextLost, PoolFull } from "./failures.ts";
import { type Harness, resolveHarness } from "./harnesses.ts";
import { launchOf } from "./launch.ts";
import { Pool } from "./pool.ts";
import { promptTurn } from "./prompt-turn.ts";
import { sessionsOf } from "./session-list.ts";
import { prepareTerminal } from "./terminal/hand-over.ts";
import { removeTicket } from "./terminal/ticket.ts";
import { configuredUsage, updateAcp } from "./usage-meter.ts";

const NOTHING_KNOWN: AgentState = { running: false, mode: { choices: [] }, model: { choices: [] }, commands: [] };

function describe({ abilities, state }: AcpConnection): string {
  return [
    state.mode.current && `mode ${quote(state.mode.current, 60)}`,
    state.model.choices.length > 0 && count(state.model.choices.length, "model"),
    abilities.restoresWith ? "restores its sessions" : "cannot restore a session once its process has ended",
    abilities.takesImages && "takes images",
    abilities.steers && "can be steered",
  ]
    .filter(Boolean)
    .join(", ");
}

/** Runs the turns of coding agents, and does what the `/acp` commands ask. It refuses with the cause and the fix. */
export class AcpRuntime implements Runtime {
  readonly #deps: AcpDeps;
  readonly #pool: Pool;
  /** What each session's last process advertised, so that autocomplete need not start one. */
  readonly #lastStates = new Map<string, AgentState>();

  constructor(deps: AcpDeps) {
    this.#deps = deps;
    this.#pool = new Pool(deps, (key, { state }) => this.#lastStates.set(key, state));
  }

  async run(turn: Turn, peers: Peers): Promise<Ending> {
    const indexOf = (wanted: string): number => turn.entries.findLastIndex(({ kind }) => kind === wanted);
    if (indexOf("hand-over") > indexOf("parked")) {
      await turn.charge(configuredUsage(this.#deps.settings, turn) ?? { ...NO_USAGE, unpriced: true });
      return { status: "unknown", reason: "Bobbin stopped during this turn, which interrupted it.", offer: "continue" };
    }
    await turn.beforeModelCall();
    if (turn.session.acp?.leftForTerminal) await this.#returnFromTerminal(turn);
    await tellIfUnconfined(this.#deps.settings, turn);
    const prompt = async (connection: AcpConnection): Promise<Ending> => {
      await connection.server?.beginTurn(turn, peers);
      return promptTurn(this.#deps, connection, turn);
    };
    try {
      return await this.#use(turn.session, prompt, turn);
    } catch (error) {
      if (error instanceof ContextLost) return { status: "error", reason: error.message, offer: "start-afresh" };
      throw error;
    }
  }

  async release(sessionKey: string): Promise<void> {
    await this.#pool.end(sessionKey);
    this.#lastStates.delete(sessionKey);
  }

  /** Stops what the agents of the sessions that fit do between turns. Returns the keys of those that were at it. */
  stopLateWork(fits: (session: Session) => boolean): string[] {
    return this.#pool.running().flatMap(([key, connection]) => {
      const { session } = connection.relay;
      return session && fits(session) && connection.stopLateWork() ? [key] : [];
    });
  }

  /** Ends the process that has this conversation of an agent's loaded. */
  async unload(agentSessionId: string): Promise<void> {
    for (const [key, { sessionId }] of this.#pool.running())
      if (sessionId === agentSessionId) await this.#pool.end(key);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  /** With `start`, brings the process back if it has ended. */
  async inspect(session: Session, start: boolean): Promise<AgentState> {
    const known = (): AgentState =>
      this.#pool.peek(session.key)?.state ?? this.#lastStates.get(session.key) ?? NOTHING_KNOWN;
    if (!start) return known();
    try {
      return await this.#use(session, async (connection) => {
        await connection.setModel(session);
        await connection.awaitCommands();
        return connection.state;
      });
    } catch (error) {
      // A full machine is no fault of this session's: its first turn will queue.
      if (error instanceof PoolFull) return known();
      throw error;
    }
  }

  /**
   * Sets the agent's mode or model to the choice that `typed` names, and gives that choice; the caller stores it.
   * A mode that asks less than the current one needs `mayLoosen`.
   */
  async choose(session: Session, setting: "mode" | "model", typed: string, mayLoosen: boolean): Promise<Choice> {
    if (setting === "mode" && session.planning)
      throw new Refusal("Its mode stays as it is until a person has approved its plan.");
    return this.#use(session, (connection) => connection.choose(setting, typed, mayLoosen));
  }

  /** Ends its process, and gives the command that takes over. The caller stores `leftForTerminal`. */
  async leaveForTerminal(session: Session): Promise<TerminalCommand> {
    const command = await prepareTerminal(this.#deps, session);
    await this.#pool.end(session.key);
    return command;
  }

  /** The operator's own sessions with the agent, newest first. The agent is confined as `like` is. */
  async listSessions(harness: string, cwd: string, like: Session): Promise<AgentSession[]> {
    const probe = probeConfinement(this.#deps.settings, like);
    return this.#withProbe(harness, cwd, probe && { ...probe, state: "listing" }, (connection) =>
      sessionsOf(connection, cwd),
    );
  }

  /** Starts the agent, opens a session and ends it again. */
  async diagnose(harness: string, cwd: string, like?: Session): Promise<Diagnosis> {
    const { clock, settings } = this.#deps;
    const startedAt = clock.monotonic();
    try {
      return await this.#withProbe(harness, cwd, probeConfinement(settings, like), async (connection) => {
        await connection.open(cwd, { harness });
        const agent = quote(connection.abilities.agent ?? harness);
        const took = formatDuration(clock.monotonic() - startedAt);
        return { harness, ok: true, text: `${agent} opened a session in ${took}: ${describe(connection)}.` };
      });
    } catch (error) {
      if (error instanceof Refusal) return { harness, ok: false, text: error.message };
      throw error;
    }
  }

  /** A command such as `/acp model` may have started a process since, which has the conversation as it was then. */
  async #returnFromTerminal(turn: Turn): Promise<void> {
    await this.#pool.end(turn.session.key);
    await removeTicket(this.#deps.settings, turn.session.key);
    await updateAcp(turn, { leftForTerminal: undefined });
  }

  async #use<T>(session: Session, work: (connection: AcpConnection) => Promise<T>, turn?: Turn): Promise<T> {
    const { key, acp } = session;
    if (!acp) throw new Refusal("This session is not run by a coding agent.");
    await this.#deps.holdConversation?.(session);
    const { settings } = this.#deps;
    const isPlanning = session.planning !== undefined;
    const harness = { ...this.#harnessOf(acp.harness, sessionConfinement(settings, session)), isPlanning };
    // Only as a turn begins: anything else may come in the middle of one.
    if (turn && this.#pool.peek(key)?.isOutdatedBy(harness)) await this.#pool.end(key);
    return this.#pool.use(key, launchOf(this.#deps, key, harness, workspaceOf(settings, session), session), work, turn);
  }

  /** A process that belongs to no session, and ends with `work`. */
  async #withProbe<T>(
    harness: string,
    cwd: string,
    confinement: AgentConfinement | undefined,
    work: (connection: AcpConnection) => Promise<T>,
  ): Promise<T> {
    const key = `acp-probe:${randomUUID()}`;
    try {
      return await this.#pool.use(key, launchOf(this.#deps, key, this.#harnessOf(harness, confinement), cwd), work);
    } finally {
      await this.release(key);
    }
  }

  /** Comes before the pool, so that no other agent is ended to make room for one that is not installed. */
  #harnessOf(id: string, confinement: AgentConfinement | undefined): Harness {
    return { ...resolveHarness(this.#deps.settings, id), confinement };
  }
}

/** Says once that a conversation is unconfined, where the config would lead people to think otherwise. */
async function tellIfUnconfined(settings: Settings, turn: Turn): Promise<void> {
  const { session } = turn;
  const isExpected = settings.config.acp.sandbox === false || session.project !== undefined;
  if (isExpected || session.acp?.toldUnconfined || isSandboxed(settings, session)) return;
  const cause =
    session.acp?.hasHistory && !session.acp.resumedFrom
      ? "its conversation began that way. `/session reset` starts a confined one"
      : "the sandbox cannot start";
  await turn.notify(`🔓 This agent runs unconfined, with the bot's rights, as ${cause}.`);
  await updateAcp(turn, { toldUnconfined: true });
}
