import {
  type CallToolResult,
  Client,
  type Tool as ListedTool,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type VersionNegotiationMode,
} from "@modelcontextprotocol/client";
import { DAY, MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { messageOf, Refusal, ShuttingDown } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { unlessAborted } from "../../base/waiting.ts";
import type { McpServerConfig } from "../../config/mcp.ts";
import { HandshakeRefused, SessionExpired } from "./failures.ts";
import { httpLink } from "./http-link.ts";
import type { Link, ServerDeps } from "./link.ts";
import { stdioLink } from "./stdio-link.ts";

/** `npx` may have to download the server first. */
export const START_TIME = MINUTE;
/** Time limits go by Bobbin's clock, so the SDK's own is put out of the way. */
const NO_TIMEOUT = { timeout: 2 * DAY };
const UNREADABLE_RESULTS: unknown[] = [SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType];

interface Entry {
  name: string;
  config: McpServerConfig;
}

export interface ConnectionListener {
  /** At the start, and whenever the server changes them. */
  onTools(tools: ListedTool[]): Promise<void>;
  /** It had opened, and can no longer be used. */
  onLost(cause: Error): void;
}

/** One run of a local server, or one session with a remote one. */
export class Connection {
  readonly #deps: ServerDeps;
  readonly #entry: Entry;
  readonly #client: Client;
  readonly #ended = new AbortController();
  #link?: Link;

  /**
   * Tries `initialize` first, and asks for the server's revisions only if that is refused. The other way round, older
   * servers would break: some exit on a request that they do not know, and some never answer it.
   */
  static async open(
    deps: ServerDeps,
    entry: Entry,
    closing: AbortSignal,
    listener: ConnectionListener,
    mode: VersionNegotiationMode = "legacy",
  ): Promise<Connection> {
    closing.throwIfAborted();
    const connection = new Connection(deps, entry, listener, mode);
    const ended = connection.#ended.signal;
    try {
      await connection.#start(listener, closing);
      ended.throwIfAborted();
    } catch (error) {
      await connection.close();
      if (error instanceof HandshakeRefused && mode === "legacy")
        return Connection.open(deps, entry, closing, listener, "auto");
      throw error;
    }
    ended.addEventListener("abort", () => listener.onLost(ended.reason));
    return connection;
  }

  private constructor(deps: ServerDeps, entry: Entry, listener: ConnectionListener, mode: VersionNegotiationMode) {
    this.#deps = deps;
    this.#entry = entry;
    const onChanged = (error: Error | null, tools: ListedTool[] | null): void => {
      if (tools) inBackground(deps.log, "taking an MCP server's new tools", listener.onTools(tools));
      else deps.log.debug({ err: error, server: entry.name }, "An MCP server did not list its new tools");
    };
    this.#client = new Client(
      { name: "bobbin", version: "1" },
      { listChanged: { tools: { onChanged } }, versionNegotiation: { mode } },
    );
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const limit = this.#entry.config.timeoutSeconds * SECOND;
    const late = `did not answer within ${formatDuration(limit)} (its \`timeoutSeconds\`), and was ended.`;
    // Not `callTool`, which would run the patterns of the server's output schema in this process.
    const request = { method: "tools/call" as const, params: { name, arguments: input } };
    try {
      return await this.#limited(limit, late, this.#client.request(request, { ...NO_TIMEOUT, signal }));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ProtocolError || (error instanceof SdkError && UNREADABLE_RESULTS.includes(error.code)))
        throw this.#refusal(`answered with an error: ${quote(messageOf(error), 2000)}.`);
      // The protocol asks for 404; servers built on its examples answer 400.
      if (error instanceof SdkHttpError && [400, 404].includes(error.status))
        this.#end(new SessionExpired(this.#refusal(`answered HTTP ${error.status}.`).message));
      throw this.#fail(error);
    }
  }

  async close(): Promise<void> {
    this.#ended.abort(new ShuttingDown());
    await Promise.all([this.#client.close(), this.#link?.close()]);
  }

  async #start(listener: ConnectionListener, closing: AbortSignal): Promise<void> {
    const { name, config } = this.#entry;
    const onBroken = (cause: string): void => this.#end(this.#refusal(cause));
    const link = config.url ? httpLink(config, onBroken) : await stdioLink(this.#deps, name, config, onBroken);
    this.#link = link;
    const listing = this.#client.connect(link.transport, NO_TIMEOUT).then(() => this.#client.listTools({}, NO_TIMEOUT));
    const late = `did not answer within ${formatDuration(START_TIME)} of its start. Check that it speaks MCP.`;
    const { tools } = await this.#limited(START_TIME, late, unlessAborted(listing, closing)).catch((error: unknown) => {
      closing.throwIfAborted();
      const failure = this.#fail(error);
      const isRefused =
        error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404].includes(error.status));
      throw isRefused && !this.#client.getServerCapabilities() ? new HandshakeRefused(messageOf(failure)) : failure;
    });
    await listener.onTools(tools);
  }

  /** Ends the connection if `work` takes too long, and gives up on `work` once the connection has ended. */
  #limited<T>(ms: number, cause: string, work: Promise<T>): Promise<T> {
    const cancel = this.#deps.clock.after(ms, () => this.#end(this.#refusal(cause)));
    return unlessAborted(work, this.#ended.signal).finally(cancel);
  }

  /** Ends the connection, and gives the first cause of its end. */
  #fail(error: unknown): unknown {
    this.#end(this.#refusal(this.#link?.explain(error) ?? messageOf(error)));
    return this.#ended.signal.reason;
  }

  #end(cause: Refusal): void {
    if (this.#ended.signal.aborted) return;
    this.#ended.abort(cause);
    inBackground(this.#deps.log, "ending an MCP server", this.close());
  }

  #refusal(cause: string): Refusal {
    return new Refusal(this.#deps.settings.secrets.hide(`The MCP server ${quote(this.#entry.name)} ${cause}`));
  }
}
