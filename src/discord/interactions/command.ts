import {
  type APIApplicationCommandBasicOption,
  type APIModalInteractionResponseCallbackData,
  ApplicationIntegrationType,
  type Attachment,
  type CommandInteractionOption,
  InteractionContextType,
  ApplicationCommandOptionType as OptionType,
  type RESTPutAPIApplicationCommandsJSONBody,
} from "discord.js";
import type { Does } from "../../domain/actions.ts";
import type { Need, Owned } from "../../domain/rights.ts";
import type { Asker } from "../../sessions/parts.ts";
import type { Bot } from "../bot.ts";
import type { OutgoingFile, Row } from "../view/message.ts";
import type { Offer } from "./offer.ts";

/** Who asked and where, with all the parts of the front. */
export interface Context extends Asker {
  bot: Bot;
}

/** What a command or a button tells the dispatcher, which checks the person's rights before it runs. */
export interface Guard<Input, Subject extends Owned | undefined = Owned | undefined> {
  does: Does;
  /** Finds what it acts on. `run` is handed the same record, so it acts on nothing but what was judged. */
  subject?(context: Context, input: Input): Promise<Subject>;
  /** The rights that this use needs. Unset: the action in `does`, on its subject. */
  needs?(context: Context, subject: NoInfer<Subject>, input: Input): Promise<Need[]>;
}

/** `ping` is the one person whom it pings, if its text mentions them. */
export type Reply = string | { text: string; files?: OutgoingFile[]; components?: Row[]; ping?: string };

/** Discord opens a form only as the first response, so a command must come to it quickly. */
export interface Form {
  modal: APIModalInteractionResponseCallbackData;
}

export const isForm = (answer: Reply | Form): answer is Form => typeof answer !== "string" && "modal" in answer;

export interface Suggestion {
  name: string;
  value: string;
  /** It was chosen for the typed text, so it is not filtered by that again. */
  isMatched?: boolean;
}

/** All that could be offered. What does not fit the typed text is filtered out afterwards. */
export type Suggest = (context: Context, typed: string, others: Record<string, unknown>) => Promise<Suggestion[]>;

/** A user or a role that was picked. */
export interface Mentionable {
  id: string;
  kind: "user" | "role";
  name: string;
  isBot: boolean;
}

interface OptionValues {
  string: string;
  boolean: boolean;
  integer: number;
  attachment: Attachment;
  mentionable: Mentionable;
  user: Mentionable;
}

export interface Option {
  type: keyof OptionValues;
  description: string;
  required?: boolean;
  choices?: readonly string[];
  suggest?: Suggest;
  range?: readonly [min: number, max: number];
}

type Options = Record<string, Option>;
type ValueOf<O extends Option> = O extends { choices: readonly (infer Choice)[] } ? Choice : OptionValues[O["type"]];
export type Values<All extends Options> = {
  [Name in keyof All]: All[Name] extends { required: true } ? ValueOf<All[Name]> : ValueOf<All[Name]> | undefined;
};

/** A command with no subcommands, or one subcommand. */
export interface Action<All extends Options = Options, Subject extends Owned | undefined = Owned | undefined>
  extends Offer,
    Guard<Values<All>, Subject> {
  name: string;
  description: string;
  options?: All;
  /** Everybody in the channel sees the reply. A refusal is always for the asker alone. */
  isPublic?: boolean;
  /** Read-only, so not audited. With an option's name: read-only unless that option is given. */
  isReadOnly?: boolean | string;
  /** It only spawns, which the host audits, so it is not audited here too. */
  isRelayed?: boolean;
  run(context: Context, values: Values<All>, subject: NoInfer<Subject>): Promise<Reply | Form>;
}

export interface Group extends Offer {
  name: string;
  description: string;
  actions: Action[];
}

export type Command = Action | Group;

/** An option as a command is given it. */
export function valueOfOption(option: CommandInteractionOption | null): OptionValues[keyof OptionValues] | undefined {
  const { user, role, attachment, value } = option ?? {};
  if (user) return { id: user.id, kind: "user", name: user.displayName, isBot: user.bot };
  if (role) return { id: role.id, kind: "role", name: role.name, isBot: false };
  return attachment ?? (typeof value === "string" ? value.trim() : value);
}

/** Infers the type of each value from its option, and that of the subject. */
export function defineAction<const All extends Options, Subject extends Owned | undefined = undefined>(
  action: Action<All, Subject> & { isReadOnly?: boolean | NoInfer<keyof All> },
): Action {
  return action as Action;
}

const OPTION_TYPES = {
  string: OptionType.String,
  boolean: OptionType.Boolean,
  integer: OptionType.Integer,
  attachment: OptionType.Attachment,
  mentionable: OptionType.Mentionable,
  user: OptionType.User,
};

function optionsOf({ options = {} }: Action): APIApplicationCommandBasicOption[] {
  return Object.entries(options).map(
    ([name, { type, description, required, choices, suggest, range }]) =>
      ({
        name,
        description,
        type: OPTION_TYPES[type],
        required,
        choices: choices?.map((value) => ({ name: value, value })),
        autocomplete: suggest && true,
        min_value: range?.[0],
        max_value: range?.[1],
      }) as APIApplicationCommandBasicOption,
  );
}

export function registrationOf(commands: Command[]): RESTPutAPIApplicationCommandsJSONBody {
  return commands.map((command) => ({
    name: command.name,
    description: command.description,
    // Where only a person has installed it, Bobbin is in no server and can open no thread.
    integration_types: [ApplicationIntegrationType.GuildInstall],
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
    options:
      "actions" in command
        ? command.actions.map((action) => ({
            type: OptionType.Subcommand as const,
            name: action.name,
            description: action.description,
            options: optionsOf(action),
          }))
        : optionsOf(command),
  }));
}
