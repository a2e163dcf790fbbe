import { type Clock, systemClock } from "../../src/base/clock.ts";
import { agentOf } from "../../src/config/agents.ts";
import type { SharedFile } from "../../src/domain/post.ts";
import type { Session } from "../../src/domain/session.ts";
import type { Turn } from "../../src/runtimes/runtime.ts";
import type { Tool, ToolContext, ToolOutput } from "../../src/tools/tool.ts";
import type { Site } from "../workspace/fixture.ts";

export interface Caller {
  context: ToolContext;
  shared: { text: string; files: SharedFile[] }[];
  notices: string[];
  stop: AbortController;
  call<Input>(tool: Tool<Input>, input: unknown): Promise<ToolOutput>;
  text<Input>(tool: Tool<Input>, input: unknown): Promise<string>;
}

/** A session that calls tools, with as much of a turn as they use. */
export function createCaller(site: Site, overrides: Partial<ToolContext> = {}, session: Partial<Session> = {}): Caller {
  const stop = new AbortController();
  const shared: Caller["shared"] = [];
  const notices: string[] = [];
  const turn: Partial<Turn> = {
    session: { key: "agent:main:main", origin: { channelId: "1", guildId: "2" }, ...session } as Session,
    signal: stop.signal,
    noteToolUse: async () => undefined,
    notify: async (text) => void notices.push(text),
    share: async (text, files) => void shared.push({ text, files }),
  };
  const agent = agentOf(site.settings, "main");
  const context = {
    ...site,
    turn: turn as Turn,
    agent,
    clock: systemClock,
    sandboxed: false,
    callId: "call",
    ...overrides,
  };
  const call: Caller["call"] = (tool, input) => tool.run(tool.input.parse(input), context);
  return { context, shared, notices, stop, call, text: async (tool, input) => (await call(tool, input)).text };
}

/** A clock on which every deadline waits until the test lets it pass. */
export function heldClock(): Clock & { expire(): void } {
  const callbacks = new Set<() => void>();
  const hold = (_: number, callback: () => void) => {
    callbacks.add(callback);
    return () => callbacks.delete(callback);
  };
  return {
    now: () => 0,
    monotonic: () => 0,
    at: hold,
    after: hold,
    expire() {
      for (const callback of callbacks) callback();
    },
  };
}
