import type { Attachment } from "discord.js";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { type Action, type Context, type Form, isForm, type Mentionable, type Reply } from "./command.ts";
import type { ClickResult, Component, ComponentInteraction } from "./component.ts";
import { authorize, requireAdmitted } from "./guard.ts";

/** One use of a command or a button that may change something. */
export interface Act {
  kind: "command" | "button";
  /** Such as `/session model`, or the button's label. */
  name: string;
  options?: Record<string, string>;
  /** Everybody in the channel sees what comes of it. */
  isPublic: boolean;
}

/** `form` only opened a form, whose submission is an act of its own. */
export type ActEnding = { outcome: "done" | "refused" | "failed" | "form"; reply?: string };

/** Runs before the reply. It is left out if Bobbin stops during the act. */
export type AfterAct = (ending: ActEnding) => Promise<void>;

/** The steps that a feature adds around every act, whichever feature it belongs to. */
export interface ActSteps {
  /** Runs after strangers are refused, and before the other rights are checked. Returns the step for the act's end. */
  beforeAct?(context: Context, act: Act): Promise<AfterAct>;
}

async function perform<T>(
  steps: ActSteps[],
  [context, act]: [Context, Act],
  run: () => Promise<T>,
  endingOf: (result: T) => ActEnding,
): Promise<T> {
  const afterSteps: AfterAct[] = [];
  const end = async (ending: ActEnding): Promise<void> => {
    for (const after of afterSteps) await after(ending);
  };
  for (const each of steps) if (each.beforeAct) afterSteps.push(await each.beforeAct(context, act));
  let result: T;
  try {
    result = await run();
  } catch (error) {
    if (error instanceof Refusal) await end({ outcome: "refused", reply: error.message });
    else if (!(error instanceof ShuttingDown)) await end({ outcome: "failed" });
    throw error;
  }
  await end(endingOf(result));
  return result;
}

const textOf = (reply: Reply | undefined): string | undefined => (typeof reply === "object" ? reply.text : reply);

function describeValue(value: string | number | boolean | Attachment | Mentionable): string {
  if (typeof value !== "object") return String(value);
  return "kind" in value ? `${value.name} (${value.id})` : value.name;
}

/** Runs a command if the person may, inside the features' steps. `name` is such as `/session model`. */
export function runCommand(
  steps: ActSteps[],
  context: Context,
  name: string,
  action: Action,
  values: Parameters<Action["run"]>[1],
): Promise<Reply | Form> {
  const { isReadOnly, isRelayed, isPublic = false } = action;
  requireAdmitted(context, action.does);
  const onlyShows = typeof isReadOnly === "string" && !values[isReadOnly];
  const run = async (): Promise<Reply | Form> =>
    action.run(context, values, await authorize(context, action, values, onlyShows));
  if (isRelayed || onlyShows || isReadOnly === true) return run();
  const given = Object.entries(values).flatMap(([option, value]) =>
    value === undefined ? [] : [[option, describeValue(value)]],
  );
  const act: Act = { kind: "command", name, options: Object.fromEntries(given), isPublic };
  return perform(steps, [context, act], run, (reply) =>
    isForm(reply) ? { outcome: "form" } : { outcome: "done", reply: textOf(reply) },
  );
}

function labelOf(interaction: ComponentInteraction): string | undefined {
  const component = interaction.isButton() ? interaction.component : undefined;
  return (component && "label" in component && component.label) || undefined;
}

/** Runs a button, a menu or a form if the person may, inside the features' steps. */
export function runComponent(
  steps: ActSteps[],
  context: Context,
  component: Component,
  interaction: ComponentInteraction,
): Promise<ClickResult> {
  const [prefix = "", ...details] = interaction.customId.split(":");
  requireAdmitted(context, component.does);
  const run = async (): Promise<ClickResult> =>
    component.run(context, interaction, details, await authorize(context, component, details));
  if (component.isReadOnly || component.isRelayed) return run();
  const isPublic = interaction.message?.flags.has("Ephemeral") === false;
  const act: Act = { kind: "button", name: labelOf(interaction) ?? prefix, isPublic };
  return perform(steps, [context, act], run, ({ modal, note, content, reply }) =>
    modal ? { outcome: "form" } : { outcome: "done", reply: textOf(reply) ?? note ?? content },
  );
}
