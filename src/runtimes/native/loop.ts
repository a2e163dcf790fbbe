import { Refusal } from "../../base/errors.ts";
import { imageTypeOf, type LoadedImage } from "../../base/images.ts";
import { quote } from "../../base/text.ts";
import {
  type AssistantEntry,
  callsOf,
  type Entry,
  type Json,
  type PromptImage,
  type ToolCallPart,
} from "../../domain/entry.ts";
import { historyOf } from "../../domain/history.ts";
import type { Ending } from "../../domain/run.ts";
import { formatTokens } from "../../domain/usage.ts";
import { definitionOf } from "../../tools/definition.ts";
import { allowedTools, type Policy, policyOf } from "../../tools/policy.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import { offeredTools } from "../../tools/search.ts";
import type { SessionToolContext } from "../../tools/tool.ts";
import type { Services } from "../../transport/services.ts";
import type { Turn } from "../runtime.ts";
import { type Compactor, compactEarly, makeRoom } from "./compaction.ts";
import { readInstructions, readRules } from "./instructions.ts";
import type { Model } from "./model.ts";
import type { ModelRequest } from "./model-call.ts";
import type { ModelChain } from "./model-chain.ts";
import { ModelError } from "./model-error.ts";
import { imagesOf, project } from "./projection.ts";
import { parseCall } from "./redaction.ts";
import type { Reply } from "./reply.ts";
import { resultCap } from "./result-cap.ts";
import { checkStepLimit } from "./step-limit.ts";
import { systemPrompt } from "./system-prompt.ts";
import { answerCall, nextCallIn, type PendingCall } from "./tool-calls.ts";

const MAX_OVERFLOWS = 6;

const CUT_BY = {
  "content-filter": "The provider's content filter ended the reply. Ask in other words.",
  length: "The reply was cut at the model's output limit. Ask it to go on, or raise its `maxTokens`.",
};

export type LoopContext = Omit<SessionToolContext, "callId"> & { turn: Turn };

/** One turn of a native agent. Its next step always follows from the transcript, so a restart goes on where it was. */
export class Loop {
  /** The arguments of calls that are stored redacted. */
  readonly #liveInputs = new Map<ToolCallPart, Json>();
  readonly #images = new Map<string, LoadedImage | undefined>();
  readonly #services: Services;
  readonly #context: LoopContext;
  readonly #turn: Turn;
  readonly #models: ModelChain;
  readonly #tools: ToolRegistry;
  #hasSummarised = false;

  constructor(services: Services, context: LoopContext, models: ModelChain, tools: ToolRegistry) {
    this.#services = services;
    this.#context = context;
    this.#turn = context.turn;
    this.#models = models;
    this.#tools = tools;
  }

  async run(): Promise<Ending> {
    const turn = this.#turn;
    for (;;) {
      const { cutBy } = lastReplyIn(turn.entries) ?? {};
      if (cutBy) throw new Refusal(CUT_BY[cutBy]);
      for (let next = nextCallIn(turn.id, turn.entries); next; next = nextCallIn(turn.id, turn.entries)) {
        const pending = next;
        turn.signal.throwIfAborted();
        await this.#models.use((model) => this.#answer(pending, model));
      }
      if (hasYielded(turn.entries)) return { status: "success" };
      await turn.steer();
      if (hasAnswered(turn.entries)) return { status: "success" };
      await checkStepLimit(turn);
      await this.#models.use((model) => this.#step(model));
    }
  }

  async #answer(pending: PendingCall, model: Model): Promise<void> {
    await answerCall(pending, this.#liveInputs.get(pending.call), {
      tools: await this.#tools.list(),
      policy: this.#policy(model),
      context: this.#context,
      cap: this.#cap(model),
      blobs: this.#services.store.blobs,
      log: this.#services.log,
    });
  }

  async #step(model: Model): Promise<void> {
    const turn = this.#turn;
    await this.#compactIfLarge(model);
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
    // A call that the output limit cut is answered as a bad one, and the model goes on.
    const { finish } = reply;
    const isCut =
      finish === "content-filter" || (finish === "length" && parts.every(({ type }) => type !== "tool-call"));
    await turn.say({ kind: "assistant", parts, model: model.name, cutBy: isCut ? finish : undefined });
  }

  async #reply(model: Model): Promise<Reply> {
    const turn = this.#turn;
    for (let overflows = 0; ; ) {
      try {
        return await this.#models.call(model, await this.#request(model), "answer");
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
      if (!this.#images.has(blobId)) this.#images.set(blobId, await this.#loadImage(blobId));
    }
    const tools = offeredTools(allowedTools(await this.#tools.list(), this.#policy(model)));
    const system = systemPrompt({ session, agent, workspace, tools, instructions: await this.#instructions() });
    const messages = project(historyOf(transcript), {
      model: model.name,
      cap: this.#cap(model),
      images: this.#images,
    });
    const prompt = [{ role: "system" as const, content: system }, ...messages];
    return { prompt, tools: tools.map(definitionOf), thinking: session.thinking };
  }

  async #instructions(): Promise<string> {
    const { transcript, session } = this.#turn;
    const [latest] = transcript.from(transcript.lastIndexOf(({ kind }) => kind === "briefing" || kind === "cut"));
    if (latest?.kind === "briefing") return latest.text;
    const { text: files, notice } = await readInstructions(this.#context, session.depth);
    const text = [await this.#turn.briefing?.(), files].filter(Boolean).join("\n\n");
    if (notice && this.#turn.place) await this.#turn.notify(notice);
    await transcript.append({ kind: "briefing", text });
    return text;
  }

  /** The type in a stored prompt is not trusted: an earlier release stored Discord's label. */
  async #loadImage(blobId: string): Promise<LoadedImage | undefined> {
    const base64 = (await this.#services.store.blobs.find(blobId)) ?? "";
    const mediaType = await imageTypeOf(Buffer.from(base64, "base64"));
    return mediaType ? { mediaType, base64 } : undefined;
  }

  #shownImages(): PromptImage[] {
    const { entries } = historyOf(this.#turn.transcript);
    const shown = entries.slice(entries.findLastIndex(({ kind }) => kind === "no-images") + 1);
    return shown.flatMap(imagesOf);
  }

  async #dropImages(model: Model): Promise<void> {
    const names = [...new Set(this.#shownImages().map(({ name }) => name))];
    await this.#turn.notify(
      `Skipped ${quote(names.join(", "))}: the model ${quote(model.name)} did not take the image.`,
    );
    await this.#turn.transcript.append({ kind: "no-images" });
  }

  /** Between turns: a prefix stays cached for minutes, so a message after a pause pays for the whole context. */
  async #compactIfLarge(model: Model): Promise<void> {
    const turn = this.#turn;
    const limit = this.#context.agent.contextLimits.compactAtTokens;
    const { context } = turn.session;
    const used = context?.input ?? context?.used ?? 0;
    if (limit === 0 || used < limit || turn.entries.some(({ kind }) => kind === "assistant" || kind === "cut")) return;
    try {
      if (!(await compactEarly(this.#compactor(model), used, limit))) return;
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind === "busy") throw error;
      return this.#services.log.warn({ err: error }, "No summary could be made, so the turn keeps its whole context.");
    }
    if (!turn.place) return;
    await turn.notify(`The context had grown to ${formatTokens(used)} tokens, so its older part has been summarised.`);
  }

  async #makeRoom(model: Model): Promise<void> {
    if (!(await makeRoom(this.#compactor(model))) || this.#hasSummarised) return;
    this.#hasSummarised = true;
    if (this.#turn.place) await this.#turn.notify("The context was full, so its older part has been summarised.");
  }

  #compactor(model: Model): Compactor {
    return {
      turn: this.#turn,
      cap: this.#cap(model),
      window: model.window,
      rules: () => readRules(this.#context, this.#context.agent.contextLimits.postCompactionMaxChars),
      ask: async (text) => {
        const request: ModelRequest = { prompt: [{ role: "user", content: [{ type: "text", text }] }] };
        const { parts } = await this.#models.call(model, request, "summary");
        return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      },
    };
  }

  #policy({ name }: Model): Policy {
    const { session, bound } = this.#turn;
    return policyOf(this.#services.settings, session, { bound, model: name });
  }

  #cap({ window }: Model): number {
    return resultCap(window, this.#context.agent.contextLimits.toolResultMaxChars);
  }
}

/** Undefined where a message has come since. */
function lastReplyIn(entries: Entry[]): AssistantEntry | undefined {
  const last = entries.findLast(({ kind }) => kind === "assistant" || kind === "prompt");
  return last?.kind === "assistant" ? last : undefined;
}

function hasAnswered(entries: Entry[]): boolean {
  const reply = lastReplyIn(entries);
  return reply !== undefined && callsOf(reply).length === 0;
}

function hasYielded(entries: Entry[]): boolean {
  return entries.some((entry) => entry.kind === "tool-result" && entry.endsTurn);
}
