import { Refusal } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { conversationOf } from "../../sessions/conversation.ts";
import { callsOf, type Entry, type Json, type PromptImage, type ToolCallPart } from "../../sessions/entries.ts";
import type { Ending } from "../../sessions/run.ts";
import type { ActiveTurn } from "../../sessions/turn/active-turn.ts";
import { quote } from "../../text.ts";
import { definitionsOf } from "../../tools/all.ts";
import { judgeTools, policyOf, type Verdict } from "../../tools/policy.ts";
import type { SessionToolContext } from "../../tools/tool.ts";
import { readBriefing, readOpening } from "./briefing.ts";
import { makeRoom } from "./compaction.ts";
import type { Model } from "./model.ts";
import type { ModelRequest, Reply } from "./model-call.ts";
import type { ModelChain } from "./model-chain.ts";
import { ModelError } from "./model-error.ts";
import { project, withCacheBreakpoints } from "./projection.ts";
import { parseCall } from "./redaction.ts";
import { resultCap } from "./result-cap.ts";
import { systemPrompt } from "./system-prompt.ts";
import { answerCall, nextCallIn } from "./tool-calls.ts";

const MAX_STEPS = 500;
const MAX_OVERFLOWS = 6;

export type LoopContext = Omit<SessionToolContext, "callId"> & { turn: ActiveTurn };

/** One turn of a native agent. Its next step always follows from the transcript, so a restart goes on where it was. */
export class Loop {
  /** The arguments of calls that are stored redacted. */
  readonly #liveInputs = new Map<ToolCallPart, Json>();
  readonly #images = new Map<string, string>();
  readonly #services: Services;
  readonly #context: LoopContext;
  readonly #turn: ActiveTurn;
  readonly #models: ModelChain;
  #hasSummarised = false;

  constructor(services: Services, context: LoopContext, models: ModelChain) {
    this.#services = services;
    this.#context = context;
    this.#turn = context.turn;
    this.#models = models;
  }

  async run(): Promise<Ending> {
    const turn = this.#turn;
    for (let steps = 0; ; steps++) {
      for (let next = nextCallIn(turn.id, turn.entries); next; next = nextCallIn(turn.id, turn.entries)) {
        const pending = next;
        turn.signal.throwIfAborted();
        await this.#models.use((model) => {
          const setting = { context: this.#context, verdicts: this.#verdicts(model), cap: this.#cap(model) };
          return answerCall(pending, this.#liveInputs.get(pending.call), { ...setting, log: this.#services.log });
        });
      }
      if (hasYielded(turn.entries)) return { status: "success" };
      await turn.steer();
      if (hasAnswered(turn.entries)) return { status: "success" };
      if (steps >= MAX_STEPS)
        throw new Refusal(`The turn reached its limit of ${MAX_STEPS} steps. Write to let it go on.`);
      await this.#models.use((model) => this.#step(model));
    }
  }

  async #step(model: Model): Promise<void> {
    const turn = this.#turn;
    const reply = await this.#reply(model);
    this.#liveInputs.clear();
    // The SDK drops a call that has no name. Without a stand-in, the turn would end with no word and no error.
    if (reply.finish === "tool-calls" && reply.parts.every(({ type }) => type === "reasoning")) {
      reply.parts.push({ type: "raw-call", id: `unnamed_${turn.transcript.length}`, name: "", input: "" });
    }
    const parts = reply.parts.map((part) => {
      if (part.type !== "raw-call") return part;
      const { stored, input } = parseCall(part);
      if (stored.redacted) this.#liveInputs.set(stored, input);
      return stored;
    });
    await turn.say({ kind: "assistant", parts, model: model.name });
    if (reply.finish === "content-filter")
      throw new Refusal("The provider's content filter ended the reply. Ask in other words.");
    if (reply.finish === "length" && hasAnswered(turn.entries)) {
      throw new Refusal("The reply was cut at the model's output limit. Ask it to go on, or raise its `maxTokens`.");
    }
  }

  async #reply(model: Model): Promise<Reply> {
    const turn = this.#turn;
    for (let overflows = 0; ; ) {
      try {
        return await this.#models.call(model, await this.#request(model), true);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.kind === "images" && this.#shownImages().length > 0) await this.#dropImages(model);
        else if (error.kind === "overflow" && overflows++ < MAX_OVERFLOWS) await this.#makeRoom(model);
        else if (error.kind !== "overflow") throw error;
        else
          throw new ModelError("lasting", `${error.message} Use \`/session reset\`, or a model with a larger window.`);
        turn.signal.throwIfAborted();
      }
    }
  }

  async #request(model: Model): Promise<ModelRequest> {
    const { agent, workspace } = this.#context;
    const { session, transcript } = this.#turn;
    if (!model.takesImages && this.#shownImages().length > 0) await this.#dropImages(model);
    for (const { blobId } of this.#shownImages()) {
      if (!this.#images.has(blobId)) this.#images.set(blobId, (await this.#services.store.blobs.get(blobId)) ?? "");
    }
    const tools = this.#verdicts(model).flatMap(({ tool, removedBy }) => (removedBy ? [] : tool));
    const system = systemPrompt({ session, agent, workspace, tools, briefing: await this.#briefing() });
    const messages = project(conversationOf(transcript), {
      model: model.name,
      cap: this.#cap(model),
      images: this.#images,
    });
    const prompt = [{ role: "system" as const, content: system }, ...messages];
    return {
      prompt: model.provider.api === "anthropic-messages" ? withCacheBreakpoints(prompt) : prompt,
      // OpenAI's Responses API is strict unless told, and then takes every parameter for required.
      tools: definitionsOf(tools).map((tool) =>
        model.provider.api === "openai-responses" ? { ...tool, strict: false } : tool,
      ),
      thinking: session.thinking,
    };
  }

  async #briefing(): Promise<string> {
    const { transcript, session } = this.#turn;
    const [latest] = transcript.from(transcript.lastIndexOf(({ kind }) => kind === "briefing" || kind === "cut"));
    if (latest?.kind === "briefing") return latest.text;
    const text = await readBriefing(this.#services.settings, this.#context.workspace, session.depth);
    await transcript.append({ kind: "briefing", text });
    return text;
  }

  #shownImages(): PromptImage[] {
    const { entries } = conversationOf(this.#turn.transcript);
    const shown = entries.slice(entries.findLastIndex(({ kind }) => kind === "no-images") + 1);
    return shown.flatMap((entry) => (entry.kind === "prompt" ? entry.messages.flatMap(({ images }) => images) : []));
  }

  async #dropImages(model: Model): Promise<void> {
    const names = this.#shownImages().map(({ name }) => name);
    await this.#turn.notify(
      `Skipped ${quote(names.join(", "))}: the model ${quote(model.name)} did not take the image.`,
    );
    await this.#turn.transcript.append({ kind: "no-images" });
  }

  async #makeRoom(model: Model): Promise<void> {
    const { settings, workspace, agent } = this.#context;
    const summarised = await makeRoom({
      turn: this.#turn,
      cap: this.#cap(model),
      window: model.window,
      rules: () => readOpening(settings, workspace, "AGENTS.md", agent.contextLimits.postCompactionMaxChars),
      ask: async (text) => {
        const { parts } = await this.#models.call(
          model,
          { prompt: [{ role: "user", content: [{ type: "text", text }] }] },
          false,
        );
        return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      },
    });
    if (!summarised || this.#hasSummarised) return;
    this.#hasSummarised = true;
    if (this.#turn.place) await this.#turn.notify("The context was full, so its older part has been summarised.");
  }

  #verdicts({ name }: Model): Verdict[] {
    const { session, bound } = this.#turn;
    return judgeTools(policyOf(this.#services.settings, session, { bound, model: name }));
  }

  #cap({ window }: Model): number {
    return resultCap(window, this.#context.agent.contextLimits.toolResultMaxChars);
  }
}

function hasAnswered(entries: Entry[]): boolean {
  const last = entries.findLast(({ kind }) => kind === "assistant" || kind === "prompt");
  return last?.kind === "assistant" && callsOf(last).length === 0;
}

function hasYielded(entries: Entry[]): boolean {
  return entries.some((entry) => entry.kind === "tool-result" && entry.endsTurn);
}
