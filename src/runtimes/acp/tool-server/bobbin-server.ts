import type { Duplex } from "node:stream";
import type { McpServer } from "@agentclientprotocol/sdk";
import { SECOND } from "../../../base/clock.ts";
import { inBackground } from "../../../base/log.ts";
import { deferred, within } from "../../../base/waiting.ts";
import type { Session } from "../../../domain/session.ts";
import type { ToolDefinition } from "../../../tools/definition.ts";
import type { Peers } from "../../../tools/peers.ts";
import type { ToolRegistry } from "../../../tools/registry.ts";
import type { ToolOutput } from "../../../tools/tool.ts";
import type { Turn } from "../../runtime.ts";
import type { AgentConfinement } from "../confinement/agent-confinement.ts";
import type { AcpDeps } from "../deps.ts";
import { type AgentCall, AgentTools } from "./agent-tools.ts";
import { type Endpoint, openEndpoint } from "./endpoint.ts";

export const SERVER_NAME = "bobbin";
const LISTING_TIME = 15 * SECOND;
/** An agent gives no sign that it has taken in the list, and keeps the server. */
const SETTLING_TIME = 2 * SECOND;
const NOT_NOW = "Bobbin takes no call now: your work was stopped or has not begun, or too many calls are open.";

/** Runs `work` with the agent's turn, or its last one. Returns undefined where the agent may not act. */
export type WithTurn = <T>(work: (turn: Turn, isOver: boolean) => Promise<T>) => Promise<T | undefined>;

/** The MCP server that one agent process has from Bobbin. It acts for that session alone, and ends with the process. */
export class BobbinServer {
  readonly #deps: AcpDeps;
  readonly #tools: AgentTools;
  readonly #withTurn: WithTurn;
  /** For each open connection, what tells it that the tools have changed. */
  readonly #connections = new Map<Duplex, () => Promise<void>>();
  #nextListing = deferred();
  #endpoint!: Endpoint;
  #listed?: ToolDefinition[];
  #closed?: Promise<void>;

  static async open(deps: AcpDeps, tools: ToolRegistry, session: Session, withTurn: WithTurn): Promise<BobbinServer> {
    const server = new BobbinServer(deps, new AgentTools(deps, tools, session), withTurn);
    server.#endpoint = await openEndpoint(await deps.processes.sandbox.folderOf(session.key), deps.log, (stream) =>
      inBackground(deps.log, "serving an agent's tools", server.#serve(stream)),
    );
    return server;
  }

  private constructor(deps: AcpDeps, tools: AgentTools, withTurn: WithTurn) {
    this.#deps = deps;
    this.#tools = tools;
    this.#withTurn = withTurn;
  }

  /** What the agent is told when its session opens. */
  get entry(): McpServer {
    return { name: SERVER_NAME, command: process.execPath, args: [this.#endpoint.bridge], env: [] };
  }

  get wasAskedForTools(): boolean {
    return this.#listed !== undefined;
  }

  /** Whether the agent has fetched its tools, and then hung up. */
  get wasDropped(): boolean {
    return this.wasAskedForTools && this.#connections.size === 0;
  }

  /** Runs `offer`, which names this server to the agent. Resolves once it has its tools, or after a while without. */
  async awaitListing(offer: () => Promise<void>): Promise<void> {
    this.#nextListing = deferred();
    await offer();
    await within(this.#deps.clock, LISTING_TIME, this.#nextListing.promise);
    await new Promise<void>((resolve) => this.#deps.clock.after(SETTLING_TIME, resolve));
  }

  /** The confinement, with a way to this server. */
  reachableFrom(confinement: AgentConfinement): AgentConfinement {
    const { host, bridge } = this.#endpoint;
    return { ...confinement, hosts: [...(confinement.hosts ?? []), host], read: [bridge, process.execPath] };
  }

  async beginTurn(turn: Turn, peers: Peers): Promise<void> {
    this.#tools.beginTurn(turn, peers);
    if (!this.#listed || JSON.stringify(this.#listed) === JSON.stringify(await this.#tools.list())) return;
    // Not awaited, as an agent that does not read would hold up its turn.
    for (const tell of this.#connections.values()) inBackground(this.#deps.log, "announcing new tools", tell());
  }

  /** Only the first call acts: by a later one, the file may be that of the session's next process. */
  close(): Promise<void> {
    this.#closed ??= this.#endpoint.close();
    return this.#closed;
  }

  async #serve(stream: Duplex): Promise<void> {
    const { serveMcp } = await import("./protocol.ts");
    if (stream.destroyed) return;
    const served = { name: SERVER_NAME, list: () => this.#list(), call: (call: AgentCall) => this.#call(call) };
    this.#connections.set(stream, serveMcp(this.#deps, stream, served));
    stream.once("close", () => this.#connections.delete(stream));
  }

  async #list(): Promise<ToolDefinition[]> {
    this.#listed = await this.#tools.list();
    this.#nextListing.resolve();
    return this.#listed;
  }

  async #call(call: AgentCall): Promise<ToolOutput> {
    const output = await this.#withTurn((turn, isOver) => this.#tools.call(call, turn, isOver));
    return output ?? { text: NOT_NOW, failed: true };
  }
}
