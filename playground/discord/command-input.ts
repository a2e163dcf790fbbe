import {
  type APIApplicationCommand,
  type APIApplicationCommandInteractionDataOption,
  type APIApplicationCommandOption,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteractionDataResolved,
  type APIMessage,
  type APIMessageApplicationCommandInteractionData,
  ApplicationCommandType,
  InteractionContextType,
  ApplicationCommandOptionType as OptionType,
  PermissionFlagsBits as Permission,
} from "discord-api-types/v10";
import { upload } from "./attachments.ts";
import type { Channel, FileInput } from "./model.ts";
import { can } from "./permissions.ts";
import { lengthOf } from "./schemas/fields.ts";
import type { World } from "./world.ts";

export type OptionValue = string | number | boolean | FileInput;
export type OptionValues = Record<string, OptionValue | undefined>;

export interface CommandInput {
  userId: string;
  channel: Channel;
  /** Like "subagents spawn". */
  line: string;
  values: OptionValues;
  /** The option that is being typed, for autocomplete. */
  focused?: string;
}

type DataOption = APIApplicationCommandInteractionDataOption;

/** Throws wherever Discord's client would not let the person send the command. */
export function commandData(world: World, input: CommandInput): APIChatInputApplicationCommandInteractionData {
  const [name, ...path] = input.line.replace(/^\//, "").split(" ");
  const command = world.commands.find(
    (candidate) => candidate.name === name && candidate.type === ApplicationCommandType.ChatInput,
  );
  if (!command) throw new Error(`/${name} is not registered`);
  if (!isOffered(command, input)) throw new Error(`/${name} is not offered to this person in this channel`);
  const resolved: APIInteractionDataResolved = {};

  function descend(definitions: readonly APIApplicationCommandOption[], [step, ...rest]: string[]): DataOption[] {
    const branches = definitions.filter(
      (option) => option.type === OptionType.Subcommand || option.type === OptionType.SubcommandGroup,
    );
    if (step === undefined && branches.length === 0) return valueOptions(world, input, definitions, resolved);
    const branch = branches.find((option) => option.name === step);
    if (!branch) throw new Error(`/${input.line} is not registered`);
    return [{ type: branch.type, name: branch.name, options: descend(branch.options ?? [], rest) } as DataOption];
  }

  const options = descend(command.options ?? [], path);
  return { id: command.id, name: command.name, type: ApplicationCommandType.ChatInput, options, resolved };
}

export function messageCommandData(
  world: World,
  input: Pick<CommandInput, "channel" | "userId">,
  name: string,
  message: APIMessage,
): APIMessageApplicationCommandInteractionData {
  const type = ApplicationCommandType.Message;
  const command = world.commands.find((candidate) => candidate.name === name && candidate.type === type);
  if (!command || !isOffered(command, input)) throw new Error(`"${name}" is not in this message's Apps menu`);
  return { id: command.id, name, type, target_id: message.id, resolved: { messages: { [message.id]: message } } };
}

function isOffered(
  command: APIApplicationCommand,
  { channel, userId }: Pick<CommandInput, "channel" | "userId">,
): boolean {
  const context = channel.guild ? InteractionContextType.Guild : InteractionContextType.BotDM;
  if (command.contexts && !command.contexts.includes(context)) return false;
  if (!channel.guild) return command.dm_permission !== false;
  const needed = command.default_member_permissions;
  const permissions = needed === "0" ? Permission.Administrator : BigInt(needed ?? 0);
  return can(channel, userId, permissions | Permission.UseApplicationCommands);
}

function valueOptions(
  world: World,
  { channel, line, values, focused }: CommandInput,
  definitions: readonly APIApplicationCommandOption[],
  resolved: APIInteractionDataResolved,
): DataOption[] {
  // Autocomplete fires before the command is complete.
  const missing = definitions.find(({ name, required }) => required && values[name] === undefined);
  if (missing && !focused) throw new Error(`/${line} requires the option "${missing.name}"`);

  return Object.entries(values).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const definition = definitions.find((option) => option.name === name);
    if (!definition) throw new Error(`/${line} has no option "${name}"`);
    const { type } = definition;
    if (name === focused) {
      if ("autocomplete" in definition && definition.autocomplete)
        return { type, name, value, focused: true } as DataOption;
      throw new Error(`The option "${name}" of /${line} has no autocomplete`);
    }
    if (!accepts(definition, value)) {
      throw new Error(`The ${OptionType[type]} option "${name}" of /${line} does not take ${JSON.stringify(value)}`);
    }
    if (typeof value === "object") {
      const attachment = { ...upload(world, channel.data.id, value), ephemeral: true };
      resolved.attachments = { ...resolved.attachments, [attachment.id]: attachment };
      return { type: OptionType.Attachment, name, value: attachment.id };
    }
    const role = type === OptionType.Mentionable ? channel.guild?.roles.get(`${value}`) : undefined;
    if (role) resolved.roles = { ...resolved.roles, [role.id]: role };
    else if (type === OptionType.User || type === OptionType.Mentionable)
      resolved.users = { ...resolved.users, [`${value}`]: world.user(`${value}`) };
    return { type, name, value } as DataOption;
  });
}

function accepts(option: APIApplicationCommandOption, value: OptionValue): boolean {
  if ("choices" in option && option.choices?.length && !option.choices.some((choice) => choice.value === value)) {
    return false;
  }
  switch (option.type) {
    case OptionType.String: {
      const { min_length = 1, max_length = 6000 } = option;
      return typeof value === "string" && lengthOf(value) >= min_length && lengthOf(value) <= max_length;
    }
    case OptionType.Integer:
    case OptionType.Number:
      if (typeof value !== "number" || (option.type === OptionType.Integer && !Number.isInteger(value))) return false;
      return value >= (option.min_value ?? value) && value <= (option.max_value ?? value);
    case OptionType.Boolean:
      return typeof value === "boolean";
    case OptionType.Attachment:
      return typeof value === "object";
    case OptionType.User:
    case OptionType.Mentionable:
      return typeof value === "string";
    default:
      throw new Error(`The stand-in cannot fill ${OptionType[option.type]} options`);
  }
}
