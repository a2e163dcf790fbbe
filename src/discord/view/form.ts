import {
  type APILabelComponent,
  type APIModalInteractionResponseCallbackData,
  type APIStringSelectComponent,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import { oneLine } from "../../base/text.ts";
import type { Field, Form } from "../../domain/question.ts";
import { plain } from "../markdown/escape.ts";
import { buttons, customId, type Outgoing, READ_THE_FILE, type Row } from "./message.ts";

const MESSAGE_CHARS = 500;
// https://discord.com/developers/docs/components/reference
const LABEL_CHARS = 45;
const CHOICE_CHARS = 100;

/** Where Discord's limits cut any of the form's words, the whole goes along as a file. */
export function formBody(form: Form): Outgoing {
  const { message, fields } = form;
  const heading = plain(message, MESSAGE_CHARS);
  const asks = fields
    .filter(({ choices, required }) => choices || required)
    // The menu of a lone choice shows its label already.
    .filter((field) => field.description || field !== loneChoiceOf(fields))
    .map(({ label, description }) => description ?? label)
    .filter((text) => text !== message);
  const content = [`**${heading}**`, ...asks.map((text) => `- ${plain(text, CHOICE_CHARS)}`)].join("\n");
  const parts = fields.flatMap((field) => [field, ...(field.choices ?? [])]);
  const isCut =
    heading !== plain(message, 2 * MESSAGE_CHARS) ||
    parts.some(({ label, description = "" }) => Math.max(label.length, description.length) > CHOICE_CHARS);
  if (!isCut) return { content };
  return {
    content: `${content}\n${READ_THE_FILE}`,
    files: [{ name: "question.txt", data: Buffer.from(wholeOf(form)) }],
  };
}

function wholeOf({ message, fields }: Form): string {
  const line = ({ label, description }: Pick<Field, "label" | "description">): string =>
    description ? `${label}: ${description}` : label;
  const sections = fields.map((field) => [line(field), ...(field.choices ?? []).map((choice) => `- ${line(choice)}`)]);
  return [message, ...sections.map((lines) => lines.join("\n"))].join("\n\n");
}

/** A lone choice is answered in the message; anything more opens a modal. */
function loneChoiceOf(fields: Field[]): Field | undefined {
  const choice = fields.find(({ choices }) => choices);
  return fields.every((field) => field === choice || !(field.choices || field.required)) ? choice : undefined;
}

export function formRows(id: string, { fields }: Form): Row[] {
  const choice = loneChoiceOf(fields);
  const decline: [string, string] = ["Decline", customId("answer", id, "deny")];
  const open = (label: string): [string, string, ButtonStyle.Primary] => [
    label,
    customId("form", id),
    ButtonStyle.Primary,
  ];
  if (!choice) return [buttons(open("Answer"), decline)];
  const select = { ...selectOf(choice, customId("pick", id, String(fields.indexOf(choice)))), min_values: 1 };
  return [
    { type: ComponentType.ActionRow, components: [select] },
    fields.length > 1 ? buttons(open("Write an answer"), decline) : buttons(decline),
  ];
}

/** Options carry their index, as an agent's values can be longer than Discord's. */
function selectOf({ label, choices = [], multiple }: Field, custom_id: string): APIStringSelectComponent {
  return {
    type: ComponentType.StringSelect,
    custom_id,
    placeholder: oneLine(label, CHOICE_CHARS) || undefined,
    max_values: multiple ? choices.length : 1,
    options: choices.map((choice, index) => ({
      value: String(index),
      label: oneLine(choice.label, CHOICE_CHARS) || "(empty)",
      description: oneLine(choice.description ?? "", CHOICE_CHARS) || undefined,
    })),
  };
}

export function modalOf(id: string, { message, fields }: Form): APIModalInteractionResponseCallbackData {
  const components = fields.map((field, index): APILabelComponent => {
    const { required } = field;
    const cutLabel = field.label.length > LABEL_CHARS ? field.label : "";
    return {
      type: ComponentType.Label,
      label: oneLine(field.label, LABEL_CHARS) || "Answer",
      description: oneLine(field.description ?? cutLabel, CHOICE_CHARS) || undefined,
      component: field.choices
        ? { ...selectOf(field, String(index)), required, min_values: required ? 1 : 0 }
        : { type: ComponentType.TextInput, custom_id: String(index), style: TextInputStyle.Paragraph, required },
    };
  });
  return { custom_id: customId("form", id), title: oneLine(message, LABEL_CHARS) || "Answer", components };
}
