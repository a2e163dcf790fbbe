import {
  type APIApplicationCommand,
  ApplicationCommandType,
  ApplicationCommandOptionType as OptionType,
} from "discord-api-types/v10";
import { z } from "zod";
import { allDistinct, lengthOf, text, typedAs } from "./fields.ts";

// https://discord.com/developers/docs/interactions/application-commands#application-command-object
const name = z
  .string()
  .regex(/^[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}$/u, "Command name is invalid")
  .refine((value) => value === value.toLowerCase(), "Command name is invalid");

const named = { name, description: text(1, 100) };

export const choices = z
  .array(z.looseObject({ name: text(1, 100), value: z.union([text(0, 100), z.number()]) }))
  .max(25);

const valueOption = z
  .looseObject({
    type: z.literal([
      OptionType.String,
      OptionType.Integer,
      OptionType.Boolean,
      OptionType.User,
      OptionType.Channel,
      OptionType.Role,
      OptionType.Mentionable,
      OptionType.Number,
      OptionType.Attachment,
    ]),
    ...named,
    required: z.boolean().optional(),
    autocomplete: z.boolean().optional(),
    choices: choices.optional(),
    min_length: z.int().min(0).max(6000).optional(),
    max_length: z.int().min(1).max(6000).optional(),
  })
  .refine((option) => !(option.autocomplete && option.choices?.length), "Autocomplete excludes static choices");

function optionList(option: z.ZodType<{ type: OptionType; name: string; required?: unknown }>): z.ZodType {
  const isBranch = ({ type }: { type: OptionType }): boolean => type <= OptionType.SubcommandGroup;
  return z
    .array(option)
    .max(25)
    .refine((list) => allDistinct(list.map((item) => item.name)), "Option names must be unique")
    .refine((list) => list.every(isBranch) || !list.some(isBranch), "Subcommands exclude other options")
    .refine(
      (list) => list.every((item, index) => !item.required || index === 0 || list[index - 1]?.required),
      "Required options must be placed before non-required options",
    )
    .optional();
}

const subcommand = z.looseObject({
  type: z.literal(OptionType.Subcommand),
  ...named,
  options: optionList(valueOption),
});
const group = z.looseObject({ type: z.literal(OptionType.SubcommandGroup), ...named, options: optionList(subcommand) });

/** Names, descriptions and choice values, at every level. */
function sizeOf(node: unknown): number {
  if (typeof node !== "object" || node === null) return 0;
  return Object.entries(node).reduce(
    (sum, [key, value]) =>
      sum + (["name", "description", "value"].includes(key) ? lengthOf(`${value}`) : sizeOf(value)),
    0,
  );
}

export type CommandDefinition = Omit<APIApplicationCommand, "id" | "application_id" | "version">;

const slashCommand = typedAs<CommandDefinition>(
  z
    .looseObject({
      type: z.literal(ApplicationCommandType.ChatInput).default(ApplicationCommandType.ChatInput),
      ...named,
      options: optionList(z.discriminatedUnion("type", [valueOption, subcommand, group])),
      default_member_permissions: z.string().regex(/^\d+$/).nullable().default(null),
      contexts: z.array(z.literal([0, 1, 2])).nullish(),
    })
    .refine((command) => sizeOf(command) <= 8000, "Command exceeds maximum size (8000)"),
);

/** https://discord.com/developers/docs/interactions/application-commands#message-commands */
const messageCommand = typedAs<CommandDefinition>(
  z.looseObject({
    type: z.literal(ApplicationCommandType.Message),
    name: z.string().min(1).max(32),
    description: z.literal("").default(""),
    options: z.undefined().optional(),
    default_member_permissions: z.string().regex(/^\d+$/).nullable().default(null),
    contexts: z.array(z.literal([0, 1, 2])).nullish(),
  }),
);

/** Chosen by its type, since a union would lose the path of a slash command's fault. */
const command = z.looseObject({ type: z.number().optional() }).transform((input, context): CommandDefinition => {
  const parsed = (input.type === ApplicationCommandType.Message ? messageCommand : slashCommand).safeParse(input);
  for (const issue of parsed.error?.issues ?? []) context.addIssue({ ...issue });
  return parsed.data ?? z.NEVER;
});

export const commandList = z
  .array(command)
  .refine((list) => allDistinct(list.map((command) => command.name)), "Application command names must be unique");
