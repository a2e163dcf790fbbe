import { isDeepStrictEqual } from "node:util";
import type * as acp from "@agentclientprotocol/sdk";
import { type Cancel, SECOND } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { within } from "../../base/waiting.ts";
import { type PermissionMode, workspaceOf } from "../../config/session-settings.ts";
import type { AgentState, Choice } from "../../domain/coding-agent.ts";
import type { AcpState, Session } from "../../domain/session.ts";
import type { Child } from "../../workspace/processes/processes.ts";
import type { Turn } from "../runtime.ts";
import { type AgentListener, AgentProcess } from "./agent-process.ts";
import type { AcpDeps } from "./deps.ts";
import { fillForm } from "./forms.ts";
import { type Harness, permissionModeFor } from "./harnesses.ts";
import { withLogin } from "./login.ts";
import { type Abilities, initialize, openSession } from "./opening.ts";
import { OptionSetter } from "./option-setter.ts";
import { AgentOptions } from "./options.ts";
import { decidePermission, responseFor } from "./permissions.ts";
import { isPlanRequest, takePlan } from "./plan-request.ts";
import { metersOf, type Quota } from "./quota.ts";
import { Relay } from "./relay.ts";
import type { BobbinServer } from "./tool-server/bobbin-server.ts";

const MOST_OPEN_QUESTIONS = 20;
/** Between turns nothing marks the end of an agent's work, so a silence this long does. */
const SILENCE = 30 * SECOND;
const SIGNS_OF_WORK = new Set(["agent_message_chunk", "agent_thought_chunk", "tool_call"]);

/** One agent process, and the one session that it holds. */
export class AcpConnection implements AgentListener {
  readonly process: AgentProcess;
  readonly relay: Relay;
  /** Absent for a process that belongs to no session. */
  readonly server?: BobbinServer;
  abilities: Abilities = { takesImages: false, steers: false, lists: false, authMethods: [] };
  sessionId = "";
  /** When the agent last showed that it is at work, which it may be between turns too. */
  activeAt = 0;
  openQuestions = 0;
  /** Whether a request of this turn was denied. */
  denied = false;
  /** Agents send it only when it changes. */
  quota: Quota = { pools: [] };
  readonly #deps: AcpDeps;
  readonly #permissionMode: PermissionMode;
  readonly #options = new AgentOptions();
  readonly #mutex = new KeyedMutex();
  #optionSetter?: OptionSetter;
  #turn?: Turn;
  #cancelLook?: Cancel;
  /** When it last worked after the end of its latest turn. */
  #lateWorkAt?: number;

  constructor(deps: AcpDeps, harness: Harness, child: Child, server?: BobbinServer) {
    this.#deps = deps;
    this.server = server;
    this.#permissionMode = permissionModeFor(deps.settings, harness);
    this.relay = new Relay(deps, harness);
    this.process = new AgentProcess(deps, harness, child, this);
  }

  get state(): AgentState {
    const options = this.#options;
    const { agent } = this.abilities;
    const { commands } = options;
    return { running: this.process.alive, agent, mode: options.get("mode"), model: options.get("model"), commands };
  }

  /**
   * Whether a reload or a plan has changed how this process would be started. An agent that cannot restore its conversation loses
   * that only for a change in whether it is confined, plans, or asks.
   */
  isOutdatedBy(wanted: Harness): boolean {
    const { harness } = this.process;
    if (!wanted.confinement !== !harness.confinement || wanted.isPlanning !== harness.isPlanning) return true;
    if (permissionModeFor(this.#deps.settings, wanted) !== this.#permissionMode) return true;
    const startOf = ({ command, args, env, confinement }: Harness): unknown => [command, args, env, confinement?.rules];
    return !!this.abilities.restoresWith && !isDeepStrictEqual(startOf(wanted), startOf(harness));
  }

  async initialize(): Promise<void> {
    this.abilities = await initialize(this.process);
  }

  async open(cwd: string, state: AcpState): Promise<void> {
    const permissionMode = this.#permissionMode;
    const { askingMeta, isPlanning } = this.process.harness;
    const _meta = permissionMode === "approve-all" && !isPlanning ? undefined : askingMeta;
    const mcpServers = this.server ? [this.server.entry] : [];
    const { sessionId, answer } = await withLogin(this.process, this.abilities.authMethods, () =>
      openSession(this.process, this.abilities, { cwd, mcpServers, _meta }, state),
    );
    const options = this.#options;
    this.sessionId = sessionId;
    options.read(answer);
    this.#optionSetter = new OptionSetter({
      process: this.process,
      options,
      sessionId,
      permissionMode,
      warn: (text) => this.warn(text),
    });
    await this.#changeOptions((setter) => setter.setFirstMode(state));
    await this.#changeOptions((setter) => setter.setCollaborationMode(state));
  }

  /** Agents list their commands a moment after the session has opened, if at all. */
  async awaitCommands(): Promise<void> {
    await within(this.#deps.clock, SECOND, this.#options.commandsCame.promise);
    this.#options.commandsCame.resolve();
  }

  setModel(session: Session): Promise<void> {
    return this.#changeOptions((setter) => setter.setModel(session));
  }

  choose(setting: "mode" | "model", typed: string, mayLoosen: boolean): Promise<Choice> {
    return this.#changeOptions((setter) => setter.choose(setting, typed, mayLoosen));
  }

  /** All that must hold before a prompt. */
  async prepare(turn: Turn): Promise<void> {
    this.#turn = turn;
    this.denied = false;
    this.#lateWorkAt = undefined;
    await this.setModel(turn.session);
    await this.#changeOptions(async (setter) => {
      await setter.holdMode();
      setter.approverAgreed = false;
    });
  }

  /**
   * Allows no work outside a turn until the next one. ACP can cancel only a prompt, so an agent that is at such work,
   * now or later, is ended. Gives whether it was at work now.
   */
  stopLateWork(): boolean {
    const { relay } = this;
    const since = this.#lateWorkAt;
    const isRecent = since !== undefined && this.#deps.clock.monotonic() - since < SILENCE;
    const isInTool = since !== undefined && relay.tools.unfinished().length > 0;
    const atWork = this.process.alive && relay.isBetweenTurns && (isRecent || isInTool || this.openQuestions > 0);
    relay.mute();
    if (atWork) this.#endSoon();
    return atWork;
  }

  async end(): Promise<void> {
    await this.process.end().finally(() => this.server?.close());
    this.#cancelLook?.();
    inBackground(this.#deps.log, "posting an agent's last words", this.relay.settle());
  }

  update({ sessionId, update }: acp.SessionNotification): void {
    if (this.sessionId && sessionId !== this.sessionId) return;
    const kind = update.sessionUpdate;
    const mode = this.#options.get("mode").current;
    this.#options.follow(update);
    this.relay.take(update);
    if (this.relay.isBetweenTurns && SIGNS_OF_WORK.has(kind)) {
      this.#lateWorkAt = this.#deps.clock.monotonic();
      if (this.relay.isMuted && this.process.alive) this.#endSoon();
    }
    if (kind === "agent_message_chunk" || kind === "agent_thought_chunk") this.activeAt = this.#deps.clock.monotonic();
    if (kind === "tool_call" || kind === "tool_call_update") this.#noteWork();
    if (this.#optionSetter && mode !== this.#options.get("mode").current) {
      inBackground(this.#deps.log, "keeping an agent in its mode", this.#followMode());
    }
  }

  async permit(request: acp.RequestPermissionRequest, withdrawn: AbortSignal): Promise<acp.RequestPermissionResponse> {
    const { toolCall, options } = request;
    const verdict = await this.#ask(async (turn) => {
      const call = this.relay.tools.enrich(toolCall);
      const { savesRules = false, confinement, isPlanning } = this.process.harness;
      if (isPlanRequest(call, this.#options) && (await takePlan(turn, call, this.relay.isBetweenTurns))) return "deny";
      // One that began to plan by itself can still write, until its process is replaced.
      const isConfined = !!confinement?.isUnasked && (isPlanning || !turn.session.planning);
      const permissionMode = this.#permissionMode;
      const folder = workspaceOf(this.#deps.settings, turn.session);
      const noteAllowed = await this.relay.uses.asked(turn, call);
      const asked = { call, options, withdrawn, savesRules, folder, isConfined };
      const { decision: given, allowedBy } = await decidePermission(turn, permissionMode, asked);
      if (allowedBy) await noteAllowed(allowedBy);
      const widens = given === "session" || (given === "once" && call.kind === "switch_mode");
      if (widens && this.#optionSetter) this.#optionSetter.approverAgreed = true;
      return given;
    });
    this.denied ||= verdict === "deny";
    this.#noteWork();
    return responseFor(verdict ?? "cancel", options);
  }

  async elicit(request: acp.CreateElicitationRequest, withdrawn: AbortSignal): Promise<acp.CreateElicitationResponse> {
    const response = await this.#ask((turn) => fillForm(turn, request, withdrawn));
    // codex passes any response on to its model, if need be in a turn of its own. An error only closes the form.
    if (response === "later") throw new Error("The answer will come as a prompt.");
    return response ?? { action: "cancel" };
  }

  /** A call of one of Bobbin's tools counts as a question, since it may become one. */
  useTool<T>(work: (turn: Turn, isOver: boolean) => Promise<T>): Promise<T | undefined> {
    return this.#ask((turn) => work(turn, this.relay.isBetweenTurns)).finally(() => this.#noteWork());
  }

  noteQuota(quota: Quota): void {
    this.quota = quota;
    const saved = this.#deps.notePlan?.(this.process.harness.id, metersOf(quota));
    if (saved) inBackground(this.#deps.log, "noting what is left of a plan", saved);
  }

  warn(text: string): void {
    this.relay.warn(text);
  }

  ready(): Promise<void> {
    return this.relay.ready();
  }

  #endSoon(): void {
    inBackground(this.#deps.log, "ending an agent that was stopped", this.end());
  }

  /** Undefined where there is nobody to ask. */
  async #ask<T>(ask: (turn: Turn) => Promise<T>): Promise<T | undefined> {
    if (this.openQuestions >= MOST_OPEN_QUESTIONS) return undefined;
    this.openQuestions++;
    try {
      const turn = await this.relay.settle();
      const answer = turn && ask(turn);
      // The SDK hands a failure to the agent and to nobody else.
      if (answer) inBackground(this.#deps.log, "asking an agent's question", answer);
      return await answer;
    } finally {
      this.openQuestions--;
    }
  }

  #changeOptions<T>(change: (setter: OptionSetter) => Promise<T>): Promise<T> {
    const setter = this.#optionSetter;
    if (!setter) throw new Error("The agent has no session yet.");
    return this.#mutex.run("options", () => change(setter));
  }

  /** An agent that cannot be put back in an asking mode does not go on. */
  async #followMode(): Promise<void> {
    const mode = await this.#changeOptions((setter) => setter.holdMode()).catch(async (error: unknown) => {
      if (!this.process.alive) return undefined;
      this.warn(`${this.process.name} went into a mode that asks less and could not be put back, so it is ended.`);
      await this.end();
      throw error;
    });
    // The next process must not return to a mode that the agent has left. Planning only borrows one.
    if (mode && !this.process.harness.isPlanning)
      await this.#turn?.update(({ acp }) => (acp?.mode ? { acp: { ...acp, mode } } : {}));
  }

  /** A command's processes are noted while they still have their parent. */
  #noteWork(): void {
    const { clock, log } = this.#deps;
    this.activeAt = clock.monotonic();
    if (!this.process.alive) return;
    this.#cancelLook ??= clock.after(SECOND, () => {
      this.#cancelLook = undefined;
      inBackground(log, "noting an agent's processes", this.process.noteDescendants());
    });
  }
}
