import type { Served } from "../transport/contracts/contract.ts";
import type { Bot } from "./bot.ts";
import type { ActSteps } from "./interactions/acts.ts";
import type { Action, Command } from "./interactions/command.ts";
import type { Components } from "./interactions/component.ts";
import type { MessageCommand } from "./interactions/message-command.ts";

/** What a feature adds to the process that faces Discord. */
export interface FrontFeature extends ActSteps {
  commands?: Command[];
  /** Subcommands for a group that is defined elsewhere, by the group's name. */
  subcommands?: Record<string, Action[]>;
  messageCommands?: MessageCommand[];
  /** Its buttons, menus and forms. */
  components?: Components;
  /** What it answers when a worker calls. */
  contracts?: Served[];
  /** Reads its stored state. It is awaited before the first command or message. */
  load?(): Promise<void>;
  /** Called once Bobbin is online. */
  start?(): void;
  /** Called first when Bobbin stops, even if `start` never was. */
  stop?(): void;
}

export type MakeFrontFeature = (bot: Bot) => FrontFeature;

export function commandsOf(features: FrontFeature[]): Command[] {
  const commands = features.flatMap((feature) => feature.commands ?? []);
  const added = features.flatMap((feature) => Object.entries(feature.subcommands ?? {}));
  for (const [name] of added) {
    if (!commands.some((command) => command.name === name && "actions" in command))
      throw new Error(`A feature adds a subcommand to /${name}, which is not a group.`);
  }
  const addedTo = (group: string): Action[] => added.flatMap(([name, actions]) => (name === group ? actions : []));
  return commands.map((command) =>
    "actions" in command ? { ...command, actions: [...command.actions, ...addedTo(command.name)] } : command,
  );
}

export function componentsOf(features: FrontFeature[]): Components {
  const components = features.flatMap((feature) => Object.entries(feature.components ?? {}));
  const prefixes = components.map(([prefix]) => prefix);
  const repeated = prefixes.find((prefix, index) => prefixes.indexOf(prefix) !== index);
  if (repeated) throw new Error(`Two features use the custom-id prefix "${repeated}".`);
  return Object.fromEntries(components);
}
