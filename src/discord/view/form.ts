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
import { wholeOf } from "../../domain/question-text.ts";
import { plain } from "../markdown/escape.ts";
import { buttons, customId, type Outgoing, READ_THE_FILE, type Row } from "./message.ts";

/** With the ping, the asker and the answer, this fits one message. */
const BODY_CHARS = 1300;
const MOST_BUTTONS = 10;
const BUTTONS_A_ROW = 5;
/** A phone cuts a longer label. */
const BUTTON_CHARS = 34;
// https://discord.com/developers/docs/components/reference
const LABEL_CHARS = 45;
const CHOICE_CHARS = 100;

/** Every question and option, whole. What does not fit a message goes along as a file. */
export function formBody(form: Form): Outgoing {
  const [heading = "A question", ...rest] = inertLinesOf(form.message);
  const lines = [`**${heading}**`, ...rest, ...form.fields.flatMap((field) => linesOf(field, form))];
  const content = lines.join("\n");
  if (content.length <= BODY_CHARS) return { content };
  // Whole lines only, so that no markup is left open.
  const fitting = content.slice(0, Math.max(0, content.lastIndexOf("\n", BODY_CHARS)));
  return {
    content: `${fitting || `**${plain(form.message, BODY_CHARS)}**`}\n${READ_THE_FILE}`,
    files: [{ name: "question.txt", data: Buffer.from(wholeOf(form)) }],
  };
}

/** One that this cuts is too long for the body anyway. */
const inert = (text: string): string => plain(text, 2 * BODY_CHARS);
const inertLinesOf = (text: string): string[] => text.split("\n").map(inert).filter(Boolean);

function linesOf(field: Field, { message, fields }: Form): string[] {
  if (field.isOwnWords) return [];
  const { label, description, choices = [] } = field;
  const isAlone = fields.every((other) => other === field || other.isOwnWords);
  const asks = description ?? (isAlone && (field.choices || label === message) ? "" : label);
  const options = choices.map(
    (choice, index) => `${index + 1}. ${inert([choice.label, choice.description].filter(Boolean).join(": "))}`,
  );
  const buttonsSayAll = field === loneChoiceOf(fields) && hasButtons(field) && !needsList(field);
  return [...(asks && asks !== message ? [`**${inert(asks) || "?"}**`] : []), ...(buttonsSayAll ? [] : options)];
}

const hasButtons = ({ choices = [], multiple }: Field): boolean => !multiple && choices.length <= MOST_BUTTONS;
const needsList = ({ choices = [] }: Field): boolean =>
  choices.some(({ label, description }) => description || label.length > BUTTON_CHARS);

/** Buttons carry their index too, and the list's numbers where there is a list. */
function choiceRows(id: string, field: Field, fieldIndex: number): Row[] {
  const pick = customId("pick", id, String(fieldIndex));
  if (!hasButtons(field))
    return [{ type: ComponentType.ActionRow, components: [{ ...selectOf(field, pick), min_values: 1 }] }];
  const all = (field.choices ?? []).map(({ label }, index): [string, string, ButtonStyle.Primary] => [
    oneLine(needsList(field) ? `${index + 1}. ${label}` : label, BUTTON_CHARS) || "(empty)",
    customId(pick, String(index)),
    ButtonStyle.Primary,
  ]);
  const rows = [all.slice(0, BUTTONS_A_ROW), all.slice(BUTTONS_A_ROW)];
  return rows.filter((row) => row.length > 0).map((row) => buttons(...row));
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
  return [
    ...choiceRows(id, choice, fields.indexOf(choice)),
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
