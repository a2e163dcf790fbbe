import { randomUUID } from "node:crypto";
import type { Json } from "../../../domain/entry.ts";
import type { Session } from "../../../domain/session.ts";
import { callTool } from "../../../tools/call.ts";
import { definitionOf, type ToolDefinition } from "../../../tools/definition.ts";
import { isForCodingAgents, portableName } from "../../../tools/mcp-traits.ts";
import type { Peers } from "../../../tools/peers.ts";
import { allowedTools, type Policy, policyOf } from "../../../tools/policy.ts";
import type { ToolRegistry } from "../../../tools/registry.ts";
import { offeredTools } from "../../../tools/search.ts";
import type { AnyTool, CallingTurn, ToolOutput } from "../../../tools/tool.ts";
import { fileScopeOf } from "../../../workspace/files/paths.ts";
import { fitToCap, resultCap } from "../../native/result-cap.ts";
import type { Turn } from "../../runtime.ts";
import { hasOwnWayFor } from "../built-in.ts";
import type { AcpDeps } from "../deps.ts";

/** Providers take 64 characters, and an agent puts up to `mcp__bobbin__` in front. */
const LONGEST_NAME = 51;
/** For the result cap of an agent that has not told its own. */
const USUAL_WINDOW = 128_000;
/** A script can call faster than any model, and each post is stored until Discord has it. */
const MOST_POSTS = 50;
const END_YOUR_TURN = "End your turn now, and call nothing more. The next announce arrives as a new message.";

export interface AgentCall {
  name: string;
  input: Json;
  /** Aborts once the agent no longer waits for the result. */
  withdrawn: AbortSignal;
}

/** The tools that a coding agent has from Bobbin. They take the same path as a native session's. */
export class AgentTools {
  readonly #deps: AcpDeps;
  readonly #registry: ToolRegistry;
  readonly #opened: Session;
  #latest?: { turn: Turn; peers: Peers; posts: number };

  constructor(deps: AcpDeps, registry: ToolRegistry, session: Session) {
    this.#deps = deps;
    this.#registry = registry;
    this.#opened = session;
  }

  beginTurn(turn: Turn, peers: Peers): void {
    this.#latest = { turn, peers, posts: 0 };
  }

  async list(): Promise<ToolDefinition[]> {
    await this.#registry.arrived();
    const offered = offeredTools(allowedTools(await this.#all(), this.#policy()));
    return offered.map((tool) => ({ ...definitionOf(tool), name: listedNameOf(tool) }));
  }

  /** `turn` is the one that the agent works on, or with `isOver` its last. */
  async call({ name, input, withdrawn }: AgentCall, turn: Turn, isOver: boolean): Promise<ToolOutput> {
    const { settings, clock, log, processes } = this.#deps;
    const latest = this.#latest;
    if (!latest) throw new Error("A tool was called before the first turn.");
    // Nothing could wait for a child whose parent's run has ended.
    const tools = (await this.#all()).map((tool) => (isOver && tool.group === "sessions" ? outsideATurn(tool) : tool));
    const tool = tools.find((each) => listedNameOf(each) === name);
    if (tool?.group === "messaging" && ++latest.posts > MOST_POSTS)
      return { text: `A turn can post ${MOST_POSTS} messages. Put the rest in your answer.`, failed: true };

    const { session } = turn;
    const callId = randomUUID();
    const scope = { ...fileScopeOf(settings, session), clock, processes };
    const context = { ...scope, callId, peers: latest.peers, turn: withdrawable(turn, withdrawn) };
    const output = await callTool({ name: tool?.name ?? name, input }, { tools, policy: this.#policy(), context, log });
    const cap = resultCap(session.context?.window || USUAL_WINDOW, scope.agent.contextLimits.toolResultMaxChars);
    // ACP can end a turn only by a cancel, which would cut the agent's other work short.
    const text = output.endsTurn ? END_YOUR_TURN : await fitToCap(output.text, callId, { context: scope, cap, log });
    return { ...output, text };
  }

  async #all(): Promise<AnyTool[]> {
    const harness = this.#opened.acp?.harness;
    return (await this.#registry.list()).filter((tool) => isForCodingAgents(tool) && !hasOwnWayFor(harness, tool.name));
  }

  /** An agent may ask for its tools only once, and before its thread has been opened. */
  #policy(): Policy {
    const { session = this.#opened, bound = session.mode === "session" } = this.#latest?.turn ?? {};
    return policyOf(this.#deps.settings, session, { bound });
  }
}

/** The agent adds a prefix of its own, so a server's tool goes without `mcp__`. */
function listedNameOf({ name }: AnyTool): string {
  return portableName(name.replace(/^mcp__/, ""), LONGEST_NAME);
}

function outsideATurn(tool: AnyTool): AnyTool {
  const text = `Your turn has ended, and ${tool.name} works only during one. Call it after the next message.`;
  return { ...tool, run: async () => ({ text, failed: true }) };
}

/** The turn as one call sees it: once that is withdrawn, its question closes and it no longer runs. */
function withdrawable(turn: Turn, withdrawn: AbortSignal): CallingTurn {
  return {
    get session() {
      return turn.session;
    },
    signal: AbortSignal.any([turn.signal, withdrawn]),
    notify: (text) => turn.notify(text),
    share: (text, files) => turn.share(text, files),
    ask: (id, question) => turn.ask(id, question, withdrawn),
    approveCommand: (id, request) => turn.approveCommand(id, request, withdrawn),
    noteToolUse: (use) => turn.noteToolUse(use),
    update: (change) => turn.update(change),
  };
}
