import type { PlanEntry, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { type Cancel, SECOND } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { oneLine, quote, shorten } from "../../base/text.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import type { Session } from "../../domain/session.ts";
import type { Turn } from "../runtime.ts";
import type { AcpDeps } from "./deps.ts";
import type { Harness } from "./harnesses.ts";
import { MessageBuffer } from "./message-buffer.ts";
import { diffOf, isOver, outputOf, ToolCalls, viewOf } from "./tool-calls.ts";
import { ToolUses } from "./tool-uses.ts";
import { UsageMeter, updateAcp } from "./usage-meter.ts";

const LONGEST_DETAILS = 8000;
const MOST_WARNINGS = 20;
const MOST_PLAN_STEPS = 100;
/** Between turns nothing marks the end of a message, so a pause does. */
const PAUSE = SECOND;

/** The turn that the agent is working on, or else its last one. */
interface TurnOutput {
  turn: Turn;
  message: MessageBuffer;
  live: boolean;
}

/** Passes an agent's updates to its session, in order. */
export class Relay {
  readonly tools = new ToolCalls();
  readonly uses: ToolUses;
  readonly #deps: AcpDeps;
  readonly #name: string;
  readonly #meter: UsageMeter;
  readonly #warned = new Set<string>();
  /** Begun after a stop. They are followed but not shown, as one that is unfinished may leave a command running. */
  readonly #mutedTools = new Set<string>();
  #output?: TurnOutput;
  #tail: Promise<unknown> = Promise.resolve();
  #isMuted = false;
  #cancelPause?: Cancel;

  constructor(deps: AcpDeps, harness: Harness) {
    this.#deps = deps;
    this.uses = new ToolUses(!!harness.confinement);
    this.#name = quote(harness.id);
    this.#meter = new UsageMeter(deps.settings, harness);
  }

  get session(): Session | undefined {
    return this.#output?.turn.session;
  }

  get isBetweenTurns(): boolean {
    return this.#output?.live === false;
  }

  /** Whether the agent's work was stopped, so that no more of it may show. */
  get isMuted(): boolean {
    const signal = this.#output?.turn.signal;
    return (this.#isMuted && this.isBetweenTurns) || (!!signal?.aborted && !(signal.reason instanceof ShuttingDown));
  }

  /** Mutes all that comes outside a turn, until the next one begins. */
  mute(): void {
    this.#isMuted = true;
  }

  /** The SDK does not await its handlers, so the place in the queue is taken at once. */
  take(update: SessionUpdate): void {
    const shown = this.#enqueue(() => this.#show(update));
    inBackground(this.#deps.log, "showing an agent's update", shown);
  }

  /** Says each thing once. Before the first turn there is nowhere to say it, so it waits. */
  warn(text: string): void {
    const said = this.#enqueue(() => this.#warn(text));
    inBackground(this.#deps.log, "passing on a warning", said);
  }

  /** Holds back an agent that writes faster than the store does. */
  async ready(): Promise<void> {
    await this.#tail;
  }

  /** Posts all that the agent has said so far, and gives the turn to ask through. */
  settle(): Promise<Turn | undefined> {
    return this.#enqueue(async () => {
      this.#cancelPause?.();
      if (this.isMuted) return undefined;
      await this.#output?.message.finish();
      return this.#output?.turn;
    });
  }

  begin(turn: Turn): Promise<void> {
    return this.#enqueue(async () => {
      const last = this.#output;
      this.#cancelPause?.();
      if (!this.isMuted) await last?.message.finish();
      this.#isMuted = false;
      this.#output = { turn, message: new MessageBuffer(turn, true), live: true };
      this.#meter.beginTurn();
      if (!last) for (const text of this.#warned) await turn.notify(text);
    });
  }

  /** Takes back the end of the agent's text, where it has said what its error says. */
  retract(sentence: string): Promise<void> {
    return this.#enqueue(async () => this.#output?.message.retract(sentence));
  }

  /** `answer` is the prompt's, if it had one. Where the turn was cut short, its tools are too. */
  end(turn: Turn, answer: unknown, cutShort: boolean): Promise<void> {
    return this.#enqueue(async () => {
      const output = this.#output;
      this.#output = { turn, message: new MessageBuffer(turn, false), live: false };
      if (!output) return;
      await output.message.finish();
      for (const { toolCallId } of this.tools.unfinished()) {
        if (cutShort) await this.#showTool(output, { toolCallId, status: "failed" });
      }
      await this.#meter.endTurn(turn, answer);
    });
  }

  #enqueue<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#tail.then(step);
    this.#tail = Promise.allSettled([result]);
    return result;
  }

  async #warn(text: string): Promise<void> {
    if (this.isMuted || this.#warned.has(text) || this.#warned.size >= MOST_WARNINGS) return;
    this.#warned.add(text);
    await this.#output?.turn.notify(text);
  }

  async #show(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === "notice") {
      const text = [update.title, update.description].filter(Boolean).join(": ");
      return this.#warn(`${this.#name} notes: ${quote(text, 500)}`);
    }
    const output = this.#output;
    // All that comes before a process's first prompt is the replay of its history.
    if (!output) return update.sessionUpdate === "usage_update" ? this.#meter.startFrom(update) : undefined;

    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (this.isMuted) return;
        if (!output.live) this.#postAfterPause();
        return output.message.add(update);
      case "tool_call":
        // Some agents number their calls afresh in each turn.
        if (isOver(this.tools.get(update.toolCallId) ?? { toolCallId: "" })) this.tools.forget(update.toolCallId);
        return this.#showTool(output, update);
      case "tool_call_update":
        return this.#showTool(output, update);
      case "plan":
        return this.#showPlan(output, update.entries);
      case "usage_update":
        return this.#meter.report(output.turn, update);
      case "session_info_update": {
        const title = oneLine(update.title ?? "", 100);
        if (title && title !== output.turn.session.acp?.title) await updateAcp(output.turn, { title });
      }
    }
  }

  #postAfterPause(): void {
    const { clock, log } = this.#deps;
    this.#cancelPause?.();
    this.#cancelPause = clock.after(PAUSE, () => inBackground(log, "posting late text", this.settle()));
  }

  #showPlan({ turn, live }: TurnOutput, entries: PlanEntry[]): void {
    const steps = entries
      .slice(0, MOST_PLAN_STEPS)
      .map(({ content, status }) => ({ text: oneLine(content, 200), status }));
    if (live) turn.emit({ type: "plan", steps });
  }

  async #showTool({ turn, message, live }: TurnOutput, patch: ToolCallUpdate): Promise<void> {
    const before = this.tools.get(patch.toolCallId);
    if (before && isOver(before)) return;
    if (!before && this.isMuted) this.#mutedTools.add(patch.toolCallId);
    const isMuted = this.#mutedTools.has(patch.toolCallId);
    if (!before && !isMuted) await message.finish();
    const call = this.tools.apply(patch);
    await this.uses.seen(turn, call);
    if (isMuted) {
      if (isOver(call)) this.#mutedTools.delete(patch.toolCallId);
      return;
    }
    const view = viewOf(call);
    if (live) turn.emit({ type: "tool", ...view });
    if (!isOver(call)) return;

    if (live) {
      const folder = workspaceOf(this.#deps.settings, turn.session);
      const details = shorten(diffOf(call, folder) || outputOf(call), LONGEST_DETAILS) || undefined;
      await turn.transcript.append({ kind: "activity", title: view.title, failed: view.status === "failed", details });
    }
    if (this.isMuted) return;
    for (const part of call.content ?? []) {
      // What a tool read as text is the agent's input, not something that it hands over.
      if (part.type === "content" && (call.kind !== "read" || part.content.type !== "resource")) {
        await message.shareFile(part.content);
      }
    }
  }
}
