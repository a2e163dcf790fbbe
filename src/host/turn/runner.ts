import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import { callsOf, type EndEntry } from "../../domain/entry.ts";
import type { Place } from "../../domain/place.ts";
import type { Ending } from "../../domain/run.ts";
import { nameOf } from "../../domain/session.ts";
import { isSilent } from "../../domain/silence.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { ensureWorkspace } from "../../workspace/files/paths.ts";
import { createWorktree } from "../../workspace/git/worktrees.ts";
import type { Interruption } from "../runs/endings.ts";
import { unreported } from "../runs/waiting.ts";
import type { ActiveTurn, TurnParts } from "./active-turn.ts";

const MAX_INTERRUPTIONS = 3;

/** The reason of a turn's signal when somebody, or a deadline, ends it. */
export class Interrupted extends Error {
  override readonly name = "Interrupted";
  readonly ending: Interruption;

  constructor(ending: Interruption) {
    super(ending.reason);
    this.ending = ending;
  }
}

/**
 * Takes a turn from its prompt to its last post. Each step is stored first and is harmless when repeated,
 * so a turn that Bobbin stopped in takes this same path again.
 */
export class TurnRunner {
  readonly #services: WorkerServices;
  readonly #parts: TurnParts;
  readonly #runAgent: (turn: ActiveTurn) => Promise<Ending>;

  constructor(services: WorkerServices, parts: TurnParts, runAgent: (turn: ActiveTurn) => Promise<Ending>) {
    this.#services = services;
    this.#parts = parts;
    this.#runAgent = runAgent;
  }

  async run(turn: ActiveTurn): Promise<Interruption> {
    const { entries } = turn;
    const startedAt = entries.find((entry) => entry.kind === "prompt")?.at ?? this.#services.clock.now();
    for (const entry of entries) if (entry.kind === "assistant") await turn.replies.add(entry);

    const stage = this.#stageOf(turn);
    let end = entries.find((entry) => entry.kind === "end");
    if (!end) {
      if (stage) turn.view.start({ turnId: turn.id, sessionKey: turn.session.key, ...stage }, startedAt);
      end = await this.#work(turn);
    }
    const { kind: _, at, ...ending } = end;
    await this.#parts.questions.lapse((key) => key === turn.session.key);
    if (stage) await this.#postEnd(turn, stage, ending, at - startedAt);
    return ending;
  }

  async #work(turn: ActiveTurn): Promise<EndEntry> {
    let ending: Ending;
    try {
      await turn.takeSlot();
      ending = (await this.#begin(turn)) ?? (await this.#runAgent(turn));
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      ending = turn.signal.aborted ? { status: "error" } : this.#endingOf(error, turn);
    } finally {
      await turn.close();
    }
    const { reason } = turn.signal;
    if (reason instanceof ShuttingDown) throw reason;
    if (reason instanceof Interrupted) ending = reason.ending;

    if (turn.entries.length === 0) await turn.storePrompt(turn.mails);
    // What people have already seen streaming stays, in the thread and in the transcript.
    const { streaming } = turn.replies;
    if (streaming.trim()) await turn.say({ kind: "assistant", parts: [{ type: "text", text: streaming }] });
    const end: EndEntry = { kind: "end", at: this.#services.clock.now(), ...ending };
    await turn.transcript.append(this.#services.settings.secrets.hideIn(end));
    return end;
  }

  /** Gives an ending where the turn is not to be run. */
  async #begin(turn: ActiveTurn): Promise<Ending | undefined> {
    const { settings, clock } = this.#services;
    const { session } = turn;
    turn.signal.throwIfAborted();
    if (session.worktree) await createWorktree(settings, session.worktree);
    await ensureWorkspace(settings, workspaceOf(settings, session));
    const run = this.#parts.runs.get(turn.runId);
    if (run && run.startedAt === undefined) await this.#parts.runs.update(run.id, () => ({ startedAt: clock.now() }));
    if (!turn.resumed) return void (await turn.storePrompt(turn.mails));

    const steps = turn.entries.filter((entry) => entry.kind !== "resumed");
    const last = steps.at(-1);
    const hasAnswered = last?.kind === "assistant" && callsOf(last).length === 0;
    if (!hasAnswered && turn.entries.length - steps.length + 1 >= MAX_INTERRUPTIONS) {
      const reason = "Bobbin was stopped three times during this turn, and has given it up. Send the message again.";
      return { status: "unknown", reason };
    }
    await turn.transcript.append({ kind: "resumed" });
    return undefined;
  }

  #endingOf(error: unknown, turn: ActiveTurn): Ending {
    if (error instanceof Refusal) return { status: "error", reason: error.message };
    this.#services.log.error({ err: error, session: turn.session.key }, "A turn failed.");
    return { status: "error", reason: "Bobbin hit a fault of its own; its log has the details. Try again." };
  }

  /** Where the turn's progress shows. */
  #stageOf({ place, session, runId }: ActiveTurn): { place: Place; guest?: string } | undefined {
    if (place) return { place };
    const parentPlace = session.streamToParent && this.#parts.runs.get(runId)?.requester.place;
    return parentPlace ? { place: parentPlace, guest: nameOf(session) } : undefined;
  }

  #postEnd(
    turn: ActiveTurn,
    stage: { place: Place; guest?: string },
    ending: Ending,
    elapsedMs: number,
  ): Promise<void> {
    const { slot, text } = turn.replies.draft;
    const [first] = turn.mails;
    const silent = isSilent(text);
    return this.#services.poster.post(
      `${turn.id}/end`,
      stage.place,
      {
        kind: "turn-end",
        turnId: turn.id,
        sessionKey: turn.session.key,
        guest: stage.guest,
        slot,
        text: silent || stage.guest ? "" : text,
        ending,
        elapsedMs,
        usage: turn.usage,
        toolCount: turn.view.toolCount,
        waitingFor: unreported(this.#parts.runs, turn.session.key, stage.place),
        messageCount: turn.mails.filter(({ kind, author }) => kind === "task" || author).length,
        startedBy: first?.kind === "message" ? first.author?.id : undefined,
        inRun: turn.runId !== undefined,
        closes: turn.runId === undefined && !(silent && ending.status === "success"),
      },
      turn.source,
    );
  }
}
