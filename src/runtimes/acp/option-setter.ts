import { Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import type { Config } from "../../config/schema.ts";
import { type Choice, PLAN_MODE } from "../../domain/coding-agent.ts";
import type { AcpState, Session } from "../../domain/session.ts";
import type { Thinking } from "../../domain/thinking.ts";
import type { AgentProcess } from "./agent-process.ts";
import { FOOTPRINTS } from "./confinement/footprints.ts";
import type { AgentOptions, Category } from "./options.ts";

const MOST_LISTED = 20;

/** What agents call each level, nearest first. */
const THINKING_NAMES: Record<Thinking, string[]> = {
  off: ["off", "none", "minimal", "low"],
  minimal: ["minimal", "low"],
  low: ["low"],
  medium: ["medium"],
  high: ["high"],
  xhigh: ["xhigh", "max", "high"],
};

interface Parts {
  process: AgentProcess;
  options: AgentOptions;
  sessionId: string;
  permissionMode: Config["acp"]["permissionMode"];
  warn(text: string): void;
}

/** Keeps an agent on the mode, model and thinking level that were chosen for it. One call at a time. */
export class OptionSetter {
  /** An approver has just allowed something that may come with a mode which asks less. */
  approverAgreed = false;
  readonly #parts: Parts;
  /** The mode that the agent was last allowed to be in. */
  #mode?: string;
  #modelIsSet = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async setFirstMode({ mode: stored, hasPlanned }: AcpState): Promise<void> {
    const { process, options, permissionMode, warn } = this.#parts;
    const { current, choices } = options.get("mode");
    const isOffered = (mode: string): boolean => choices.some(({ value }) => value === mode);
    const { isPlanning, plansInFile } = process.harness;
    if (isPlanning && !plansInFile && isOffered(PLAN_MODE)) return this.#setMode(PLAN_MODE);
    const chosen = isPlanning ? undefined : stored;
    if (chosen && isOffered(chosen)) return this.#setMode(chosen);
    if (chosen) warn(`${process.name} no longer offers the mode ${quote(chosen, 60)}. Choose one with \`/acp mode\`.`);

    this.#mode = current;
    const unasked = process.harness.confinement && FOOTPRINTS.get(process.harness.id)?.confinedMode;
    if (permissionMode === "approve-all" && unasked && isOffered(unasked)) return this.#setMode(unasked);
    if (current === undefined) return;
    const mustLeave = current === PLAN_MODE && (hasPlanned || isPlanning);
    if (!mustLeave && (permissionMode === "approve-all" || this.#permissiveness(current) === 0)) return;
    const asking = process.harness.askingModes.find(isOffered);
    if (asking) return this.#setMode(asking);
    warn(
      `Bobbin cannot tell whether ${process.name} asks before a command in its mode ${quote(current, 60)}. \`/acp mode\` lists its modes.`,
    );
  }

  /** codex plans by this option, and by none of its modes. */
  async setCollaborationMode({ hasPlanned }: AcpState): Promise<void> {
    const { process, options } = this.#parts;
    const { isPlanning } = process.harness;
    if (!isPlanning && !hasPlanned) return;
    const wanted = isPlanning ? PLAN_MODE : "default";
    const isOffered = options.get("collaboration_mode").choices.some(({ value }) => value === wanted);
    if (isOffered) await this.#set("collaboration_mode", wanted);
  }

  /** Takes back a mode that asks less, where the agent went into it on its own. Returns the mode that it is in. */
  async holdMode(): Promise<string | undefined> {
    const { process, options, permissionMode, warn } = this.#parts;
    const { current } = options.get("mode");
    const allowed = this.#mode;
    if (current === undefined || current === allowed) return current;
    if (allowed && permissionMode !== "approve-all" && !this.approverAgreed && this.#asksLess(current, allowed)) {
      await this.#setMode(allowed);
      warn(
        `${process.name} went into its mode ${quote(current, 60)}, which asks less, and was put back. An approver can choose it with \`/acp mode\`.`,
      );
    } else this.#mode = current;
    return this.#mode;
  }

  /** Once for each process. The model goes first: the thinking levels on offer depend on it. */
  async setModel({ acp, thinking }: Session): Promise<void> {
    if (this.#modelIsSet) return;
    const { process, options, warn } = this.#parts;
    const { current, choices } = options.get("model");
    if (acp?.model && acp.model !== current) {
      if (choices.length > 0) await this.#set("model", pick(process.name, "model", choices, acp.model).value);
      else warn(`${process.name} offers no choice of model, so it keeps its own.`);
    }
    this.#modelIsSet = true;
    if (!thinking) return;
    const levels = options.get("thought_level").choices;
    const level = THINKING_NAMES[thinking].find((name) => levels.some(({ value }) => value === name));
    if (level) await this.#set("thought_level", level);
    else warn(`${process.name} has no thinking level \`${thinking}\`, so it keeps its own.`);
  }

  async choose(setting: "mode" | "model", typed: string, mayLoosen: boolean): Promise<Choice> {
    const { process, options } = this.#parts;
    const { current, choices } = options.get(setting);
    const choice = pick(process.name, setting, choices, typed);
    if (setting === "model") await this.#set("model", choice.value);
    else if (mayLoosen || !this.#asksLess(choice.value, current)) await this.#setMode(choice.value);
    else {
      throw new Refusal(
        `The mode ${quote(choice.name, 60)} asks less than this one, so only an approver may choose it.`,
      );
    }
    return choice;
  }

  async #setMode(mode: string): Promise<void> {
    const { process, options } = this.#parts;
    await this.#set("mode", mode);
    if (options.get("mode").current !== mode) {
      throw new Refusal(`${process.name} would not go into its mode ${quote(mode, 60)}. Check its own settings.`);
    }
    this.#mode = mode;
  }

  async #set(category: Category, value: string): Promise<void> {
    const { process, options, sessionId } = this.#parts;
    if (options.get(category).current !== value) await options.set(process, sessionId, category, value);
  }

  /** A mode that Bobbin does not know may ask nothing at all. */
  #asksLess(mode: string, than: string | undefined): boolean {
    if (mode === than) return false;
    const looseness = this.#permissiveness(mode);
    if (looseness === undefined) return true;
    return looseness > ((than === undefined ? undefined : this.#permissiveness(than)) ?? 0);
  }

  #permissiveness(mode: string): number | undefined {
    const { askingModes, looserModes } = this.#parts.process.harness;
    if (askingModes.includes(mode)) return 0;
    return looserModes.includes(mode) ? looserModes.indexOf(mode) + 1 : undefined;
  }
}

function list(what: string, choices: Choice[]): string {
  const shown = choices.slice(0, MOST_LISTED).map(({ value }) => quote(value, 60));
  return `${shown.join(", ")}${choices.length > MOST_LISTED ? ` and ${choices.length - MOST_LISTED} more, which \`/acp ${what}\` lists` : ""}`;
}

/** The choice that `typed` names: by its value, its name, or a part that only one has. */
function pick(agent: string, what: string, choices: Choice[], typed: string): Choice {
  if (choices.length === 0) throw new Refusal(`${agent} offers no choice of ${what}.`);
  const wanted = unquote(typed).toLowerCase();
  const exact =
    choices.find(({ value }) => value === typed) ??
    choices.find(({ value }) => value.toLowerCase() === wanted) ??
    choices.find(({ name }) => name.toLowerCase() === wanted);
  if (exact) return exact;
  const near = choices.filter(({ value, name }) => wanted && `${value}\n${name}`.toLowerCase().includes(wanted));
  if (near[0] && near.length === 1) return near[0];
  if (near.length > 1)
    throw new Refusal(`${quote(typed, 60)} fits more than one ${what} of ${agent}: ${list(what, near)}.`);
  throw new Refusal(`${agent} has no ${what} ${quote(typed, 60)}. It offers ${list(what, choices)}.`);
}
