import { randomUUID } from "node:crypto";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Allowance } from "../../domain/command-approval.ts";
import { EXEC } from "../../tools/spawn-traits.ts";
import type { Turn } from "../runtime.ts";
import { commandRequestOf } from "./command-request.ts";
import { commandOf, isOver } from "./tool-calls.ts";

interface Followed {
  /** Agents use their own ids again, and no restart repeats a call. */
  id: string;
  notedLine?: string;
  wasAsked?: boolean;
}

/**
 * Tells the turn what an agent runs, once for each call. An agent shows a command before it says whether it will ask,
 * and may never report its start. So a command counts as running unasked from its first sight, until the agent asks.
 */
export class ToolUses {
  readonly #calls = new Map<string, Followed>();
  readonly #isConfined: boolean;

  constructor(isConfined: boolean) {
    this.#isConfined = isConfined;
  }

  async seen(turn: Turn, call: ToolCallUpdate): Promise<void> {
    const followed = call.kind === "execute" ? this.#follow(call) : undefined;
    if (isOver(call)) this.#calls.delete(call.toolCallId);
    if (!followed || followed.wasAsked) return;
    const line = commandOf(call) ?? (isOver(call) ? call.title : commandRequestOf(call)?.line);
    if (!line || line === followed.notedLine) return;
    followed.notedLine = line;
    const kind = this.#isConfined ? "confined" : "agent-mode";
    await turn.noteToolUse({ id: followed.id, tool: EXEC.name, detail: line, allowedBy: { kind } });
  }

  /** Returns what to call if the request is granted. */
  async asked(turn: Turn, call: ToolCallUpdate): Promise<(allowedBy: Allowance) => Promise<void>> {
    const followed = this.#follow(call);
    const isCommand = call.kind === "execute";
    const tool = isCommand ? EXEC.name : (call.kind ?? "other");
    const use = { id: followed.id, tool, detail: (isCommand && commandOf(call)) || call.title || "" };
    const wasNoted = followed.notedLine !== undefined && !followed.wasAsked;
    followed.wasAsked = true;
    if (wasNoted) await turn.noteToolUse(use);
    return async (allowedBy) => {
      // Where no person is asked, an agent's every read and edit would pass through here.
      if (isCommand || allowedBy.kind === "answer") await turn.noteToolUse({ ...use, allowedBy });
    };
  }

  #follow({ toolCallId }: ToolCallUpdate): Followed {
    const followed = this.#calls.get(toolCallId) ?? { id: randomUUID() };
    this.#calls.set(toolCallId, followed);
    return followed;
  }
}
