import {
  type APIApplicationCommandBasicOption,
  type APIApplicationCommandOption,
  type APIApplicationCommandOptionChoice,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  MessageType,
  ApplicationCommandOptionType as OptionType,
} from "discord-api-types/v10";
import { hasFlag } from "../discord/messages.ts";
import type { StoredMessage } from "../discord/model.ts";
import { flattenComponents } from "../discord/schemas/components.ts";
import { inputOf, type Modal } from "../discord/schemas/modal.ts";
import type { Choice, CommandView, FieldView, Invocation, MessageView, ModalView, OptionView } from "./protocol.ts";

const OPTION_KINDS: Partial<Record<OptionType, OptionView["kind"]>> = {
  [OptionType.Integer]: "number",
  [OptionType.Number]: "number",
  [OptionType.Boolean]: "boolean",
  [OptionType.Attachment]: "file",
};

interface CommandNode {
  name: string;
  description: string;
  options?: APIApplicationCommandOption[];
}

/** One view for each line that can be run. */
export function commandViews({ name, description, options = [] }: CommandNode, people: Choice[]): CommandView[] {
  const values = options.filter(
    (option) => option.type !== OptionType.Subcommand && option.type !== OptionType.SubcommandGroup,
  );
  if (values.length === options.length)
    return [{ line: name, description, options: values.map((option) => optionView(option, people)) }];
  return options.flatMap((branch) => commandViews({ ...branch, name: `${name} ${branch.name}` }, people));
}

function optionView(option: APIApplicationCommandBasicOption, people: Choice[]): OptionView {
  const namesPerson = option.type === OptionType.User || option.type === OptionType.Mentionable;
  return {
    name: option.name,
    description: option.description,
    kind: OPTION_KINDS[option.type] ?? "text",
    required: option.required ?? false,
    autocomplete: "autocomplete" in option && option.autocomplete === true,
    choices: namesPerson ? people : ("choices" in option && option.choices?.map(choiceView)) || [],
  };
}

export function choiceView({ name, value }: APIApplicationCommandOptionChoice): Choice {
  return { label: name, value: String(value) };
}

export function messageView(message: StoredMessage, viewerId: string, command: Invocation | undefined): MessageView {
  const opensThread = message.type === MessageType.ThreadCreated;
  return {
    id: message.id,
    kind: opensThread ? "thread-created" : hasFlag(message, MessageFlags.Loading) ? "thinking" : "text",
    author: { name: message.author.username, isBot: message.author.bot ?? false },
    sentAt: message.timestamp,
    content: message.content,
    ephemeral: hasFlag(message, MessageFlags.Ephemeral),
    pingsMe: message.mentions.some(({ id }) => id === viewerId),
    command,
    threadId: opensThread ? message.message_reference?.channel_id : undefined,
    rows: rowsOf(message),
    files: message.attachments.map(({ id, filename, size, content_type }) => ({
      name: filename,
      size,
      type: content_type,
      path: `/api/files/${message.channel_id}/${message.id}/${id}`,
    })),
    reactions: message.reactions?.flatMap(({ emoji }) => emoji.name ?? []) ?? [],
  };
}

function rowsOf({ components = [] }: StoredMessage): MessageView["rows"] {
  const selects = flattenComponents(components).filter(({ type }) => type === ComponentType.StringSelect);
  return components.map((row) =>
    flattenComponents([row]).flatMap((control): MessageView["rows"][number] => {
      if (control.type === ComponentType.Button && "custom_id" in control) {
        const { label = "", style, disabled = false } = control;
        return [{ kind: "button", label, style: ButtonStyle[style].toLowerCase(), disabled }];
      }
      if (control.type !== ComponentType.StringSelect) return [];
      const { placeholder = "Make a selection", max_values = 1, options } = control;
      const index = selects.indexOf(control);
      return [{ kind: "select", index, placeholder, multiple: max_values > 1, choices: options }];
    }),
  );
}

export function modalView({ custom_id, title, components }: Modal): ModalView {
  const fields = components.flatMap((row): FieldView[] => {
    const field = inputOf(row);
    if (!field || field.input.type === ComponentType.Checkbox) return [];
    const { input, label = "" } = field;
    return [
      {
        id: input.custom_id,
        label,
        description: row.type === ComponentType.Label ? row.description : undefined,
        required: input.required ?? true,
        multiple: "max_values" in input && (input.max_values ?? 1) > 1,
        value: "value" in input && typeof input.value === "string" ? input.value : undefined,
        choices: input.type === ComponentType.TextInput ? undefined : input.options,
      },
    ];
  });
  return { id: custom_id, title, fields };
}
