import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import { SECOND } from "../../base/clock.ts";
import { messageOf, Refusal, ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import type { McpServerConfig } from "../../config/mcp.ts";
import type { ToolTraits } from "../../domain/tool-traits.ts";
import { mcpTraits } from "../../tools/mcp-traits.ts";
import type { AnyTool } from "../../tools/tool.ts";
import type { Connection } from "./connection.ts";
import type { ServerStatus } from "./contract.ts";
import { SessionExpired } from "./failures.ts";
import type { ServerDeps } from "./link.ts";

/** How long turns wait for a server's tools. Those that come later join at the next model call. */
const FIRST_WAIT = 10 * SECOND;
const RETRY_WAIT = 2 * SECOND;
/** After a failed start, turns leave the server alone for this long. */
const REST = 30 * SECOND;

/** One entry of `mcp.servers`, through all its connections. Its tools outlast each, so the cached prefix does too. */
export class McpServer {
  readonly name: string;
  readonly config: McpServerConfig;
  /** What its tools have in common. */
  readonly traits: ToolTraits;
  readonly #deps: ServerDeps;
  readonly #closing = new AbortController();
  readonly #listings = new KeyedMutex();
  #connection?: Promise<Connection>;
  #registered?: { tools: AnyTool[]; leftOut: string[]; removers: (() => void)[] };
  #failure?: { text: string; at: number };

  constructor(deps: ServerDeps, name: string, config: McpServerConfig) {
    this.#deps = deps;
    this.name = name;
    this.config = config;
    this.traits = mcpTraits(name);
  }

  /** Starts it in the background, if its tools are not known yet. */
  prepare(): void {
    const { clock, tools } = this.#deps;
    const failure = this.#failure;
    if (this.#registered || this.#connection || (failure && clock.monotonic() - failure.at < REST)) return;
    tools.expect(within(clock, failure ? RETRY_WAIT : FIRST_WAIT, Promise.allSettled([this.#connect()])));
  }

  async status(wait = FIRST_WAIT): Promise<ServerStatus> {
    const earlier = this.#failure?.text;
    const [outcome] = (await within(this.#deps.clock, wait, Promise.allSettled([this.#connect()]))) ?? [];
    const { tools = [], leftOut = [] } = this.#registered ?? {};
    const problems =
      outcome?.status === "rejected"
        ? [messageOf(outcome.reason)]
        : earlier
          ? [earlier, outcome ? "It runs again." : "It is starting again."]
          : outcome
            ? []
            : ["It is still starting. Look again in a minute."];
    const traits = tools.map(({ name }) => ({ ...this.traits, name }));
    return { name: this.name, tools: traits, problems: [...problems, ...leftOut] };
  }

  async call(tool: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const attempt = async (): Promise<CallToolResult> =>
      (await unlessAborted(this.#connect(), signal)).call(tool, input, signal);
    return attempt().catch((error: unknown) => {
      if (error instanceof SessionExpired) return attempt();
      throw error;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort(new ShuttingDown());
    const [outcome] = await Promise.allSettled([this.#connection]);
    if (outcome.status === "fulfilled") await outcome.value?.close();
  }

  #connect(): Promise<Connection> {
    this.#connection ??= this.#open().catch((error: unknown) => {
      this.#lose(error);
      throw error;
    });
    return this.#connection;
  }

  async #open(): Promise<Connection> {
    const { Connection } = await import("./connection.ts");
    const connection = await Connection.open(this.#deps, this, this.#closing.signal, {
      onTools: (listed) => this.#listings.run("tools", () => this.#register(listed)),
      onLost: (cause) => this.#lose(cause),
    });
    this.#failure = undefined;
    return connection;
  }

  #lose(error: unknown): void {
    const { clock, log } = this.#deps;
    this.#connection = undefined;
    if (error instanceof ShuttingDown || error instanceof SessionExpired) return;
    this.#failure = { text: messageOf(error), at: clock.monotonic() };
    if (error instanceof Refusal) log.warn(error.message);
    else log.error({ err: error, server: this.name }, "An MCP server could not be started.");
  }

  async #register(listed: ListedTool[]): Promise<void> {
    const { toolsOf } = await import("./tools.ts");
    const { tools, leftOut } = toolsOf(this, listed);
    for (const remove of this.#registered?.removers ?? []) remove();
    const removers = await Promise.all(tools.map((tool) => this.#deps.tools.add(tool)));
    this.#registered = { tools, leftOut, removers };
  }
}
