import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import * as acp from "@agentclientprotocol/sdk";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { quote, tail } from "../../base/text.ts";
import { within } from "../../base/waiting.ts";
import type { Session } from "../../domain/session.ts";
import { describeBreach } from "../../workspace/limits/breach.ts";
import { MalformedOutput } from "../../workspace/processes/json-rpc-lines.ts";
import type { Child, SpawnOptions } from "../../workspace/processes/processes.ts";
import { startFailureIn } from "../../workspace/sandbox/start-failure.ts";
import { spawnConfined } from "./confinement/confined-agent.ts";
import type { AcpDeps } from "./deps.ts";
import { environmentOf } from "./environment.ts";
import { AgentGone, refusalFor } from "./failures.ts";
import { type Harness, permissionModeFor } from "./harnesses.ts";
import { parseQuota, type Quota } from "./quota.ts";
import { wire } from "./wire.ts";

const ANSWER_TIME = MINUTE;
const EXIT_TIME = 2 * SECOND;
const STDERR_KEPT = 2000;
const STDERR_FLOOD = 4 * 2 ** 20;

/** The client's side of the protocol. */
export interface AgentListener {
  update(notification: acp.SessionNotification): void;
  permit(request: acp.RequestPermissionRequest, withdrawn: AbortSignal): Promise<acp.RequestPermissionResponse>;
  elicit(request: acp.CreateElicitationRequest, withdrawn: AbortSignal): Promise<acp.CreateElicitationResponse>;
  noteQuota(quota: Quota): void;
  warn(text: string): void;
  ready(): Promise<void>;
}

/** `notify` gets what the sandbox has to tell the thread. The limits are those of `session`. */
export async function spawnAgent(
  deps: AcpDeps,
  owner: string,
  harness: Harness,
  cwd: string,
  notify?: (text: string) => Promise<void>,
  session?: Session,
): Promise<Child> {
  if (!existsSync(cwd)) throw new Refusal(`The folder ${quote(cwd)} does not exist. Create it, then try again.`);
  const { command, args, confinement } = harness;
  const spec = {
    command,
    args,
    cwd,
    env: {
      // What a task's agent is to remember goes in AGENTS.md, where people review it.
      ...(session?.project ? harness.withoutMemory : {}),
      ...environmentOf(harness, permissionModeFor(deps.settings, harness)),
    },
  };
  const options: SpawnOptions = { scope: session && { session, workspace: cwd, kind: "agent" } };
  if (!confinement) return deps.processes.spawn(owner, spec, options);
  return spawnConfined(deps, harness, spec, { ...confinement, owner, notify }, options);
}

/** A running agent and the connection to it. Its requests fail only with a `Refusal`. */
export class AgentProcess {
  readonly harness: Harness;
  /** The harness, ready for a message. */
  readonly name: string;
  readonly #deps: AcpDeps;
  readonly #child: Child;
  readonly #connection: acp.ClientConnection;
  #stderr = "";
  #junk?: string;
  #cause?: string;
  #ending?: Promise<void>;

  constructor(deps: AcpDeps, harness: Harness, child: Child, listener: AgentListener) {
    this.harness = harness;
    this.name = quote(harness.id);
    this.#deps = deps;
    this.#child = child;
    const stream = wire(child.process.stdin, child.process.stdout, {
      ready: () => listener.ready(),
      onJunk: (line) => {
        if (this.#junk) return;
        this.#junk = quote(deps.settings.secrets.hide(line), 100);
        listener.warn(`${this.name} wrote output that is not ACP, which is skipped: ${this.#junk}`);
      },
    });
    this.#connection = acp
      .client({ name: "bobbin" })
      .onNotification("session/update", ({ params }) => listener.update(params))
      .onNotification("quota/status_update", parseQuota, ({ params }) => listener.noteQuota(params))
      .onRequest("session/request_permission", ({ params, signal }) => listener.permit(params, signal))
      .onRequest("elicitation/create", ({ params, signal }) => listener.elicit(params, signal))
      .connect(stream);
    this.#keepStderr(listener);
    inBackground(deps.log, "watching an agent", this.#closeAfterExit());
  }

  /** Settles once it can no longer be spoken to. */
  get closed(): Promise<void> {
    return this.#connection.closed;
  }

  get alive(): boolean {
    return !this.#ending && !this.#connection.signal.aborted;
  }

  /** A request that is answered at once. An agent that leaves one unanswered is ended. */
  async call<T>(what: string, send: (agent: acp.ClientContext) => Promise<T>, ms = ANSWER_TIME): Promise<T> {
    const cancel = this.#deps.clock.after(ms, () => {
      this.#cause ??= `did not answer \`${what}\` within ${formatDuration(ms)}, and was ended`;
      this.#connection.close();
    });
    try {
      return await this.#request(send);
    } finally {
      cancel();
    }
  }

  /** A request that may take any time, and in which the agent may run commands. */
  request<T>(send: (agent: acp.ClientContext) => Promise<T>): Promise<T> {
    // Not awaited, or a cancel could overtake its prompt.
    inBackground(this.#deps.log, "noting an agent's own processes", this.#child.noteReady());
    return this.#request(send);
  }

  async #request<T>(send: (agent: acp.ClientContext) => Promise<T>): Promise<T> {
    try {
      return await send(this.#connection.agent);
    } catch (error) {
      if (error instanceof acp.RequestError) throw refusalFor(this.harness, error);
      if (!this.#connection.signal.aborted) throw error;
      throw await this.#describeExit(error);
    }
  }

  cancel(sessionId: string): void {
    this.#connection.agent
      .notify("session/cancel", { sessionId })
      .catch((error: unknown) => this.#deps.log.debug({ err: error }, "An agent had ended before its cancel"));
  }

  noteDescendants(): Promise<void> {
    return this.#child.noteDescendants();
  }

  /** A closed stdin lets the agent save its session. Signals follow, for it and all that it started. */
  end(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  async #end(): Promise<void> {
    const { process, exited } = this.#child;
    const deaf = this.#cause !== undefined || this.#connection.signal.reason instanceof MalformedOutput;
    if (!this.#connection.signal.aborted) this.#cause ??= "was ended";
    try {
      await this.#child.noteDescendants();
      process.stdin.end();
      if (!deaf) await within(this.#deps.clock, EXIT_TIME, exited);
    } finally {
      await this.#child.end();
      this.#connection.close();
      process.stdout.destroy();
    }
  }

  /** A descendant that got away may hold the pipe open. */
  async #closeAfterExit(): Promise<void> {
    await this.#child.exited;
    await within(this.#deps.clock, 5 * EXIT_TIME, this.closed);
    this.#connection.close();
  }

  #keepStderr(listener: AgentListener): void {
    let written = 0;
    this.#child.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = tail(this.#stderr + text, STDERR_KEPT);
      if (written <= STDERR_FLOOD && written + text.length > STDERR_FLOOD) {
        listener.warn(`${this.name} is flooding its error output. Only the last lines are kept, and the work goes on.`);
      }
      written += text.length;
    });
  }

  async #describeExit(error: unknown): Promise<Refusal> {
    await this.end();
    const breach = this.#child.breach();
    if (breach) return new Refusal(`${this.name} was ended: ${describeBreach(breach)}.`);
    const startFailure = this.harness.confinement && startFailureIn(this.#stderr);
    if (startFailure) return startFailure;
    const { exitCode, signalCode } = this.#child.process;
    const exit = signalCode ? `was killed by ${signalCode}` : `exited with code ${exitCode}`;
    const cause = error instanceof MalformedOutput ? `${error.message}, and was ended` : (this.#cause ?? exit);
    // Hidden before it is cut, or half a key could be left.
    const stderr = this.#deps.settings.secrets.hide(stripVTControlCharacters(this.#stderr)).trim();
    const lastOutput = stderr ? quote(tail(stderr, 300)) : error instanceof MalformedOutput ? undefined : this.#junk;
    return new AgentGone(`${this.name} ${cause}.${lastOutput ? ` Its last output: ${lastOutput}.` : ""}`);
  }
}
