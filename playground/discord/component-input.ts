import {
  type APIMessage,
  type APIMessageComponentInteractionData,
  type APIModalSubmission,
  type APIModalSubmissionComponent,
  ComponentType,
  type ModalSubmitComponent,
} from "discord-api-types/v10";
import { flattenComponents } from "./schemas/components.ts";
import { lengthOf } from "./schemas/fields.ts";
import { inputOf, type LabelledInput, type Modal } from "./schemas/modal.ts";

// Everything here throws wherever Discord's client would not let the person go on.

/** Keyed by custom id or label. */
export type ModalFields = Record<string, string | string[] | boolean>;

export function buttonData(message: APIMessage, label: string): APIMessageComponentInteractionData {
  const buttons = flattenComponents(message.components ?? [])
    .filter((component) => component.type === ComponentType.Button)
    .flatMap((button) => ("custom_id" in button && !button.disabled ? button : []));
  const button = buttons.find((candidate) => (candidate.label ?? candidate.emoji?.name) === label);
  if (button) return { component_type: ComponentType.Button, custom_id: button.custom_id };
  throw new Error(`No enabled button "${label}" among ${JSON.stringify(buttons.map((other) => other.label))}`);
}

export function selectData(message: APIMessage, values: string[], index: number): APIMessageComponentInteractionData {
  const menu = flattenComponents(message.components ?? []).filter(
    (component) => component.type === ComponentType.StringSelect,
  )[index];
  if (!menu || menu.disabled) throw new Error(`The message has no enabled select menu at index ${index}`);
  checkChosen(menu, values, menu.min_values ?? 1, menu.max_values ?? 1);
  return { component_type: ComponentType.StringSelect, custom_id: menu.custom_id, values };
}

export function modalData(modal: Modal, fields: ModalFields): APIModalSubmission {
  const inputs = modal.components.map(inputOf);
  const unknown = Object.keys(fields).find(
    (key) => !inputs.some((field) => field?.label === key || field?.input.custom_id === key),
  );
  if (unknown) throw new Error(`The modal "${modal.title}" has no field "${unknown}"`);

  const components = modal.components.map(({ type }, index): APIModalSubmissionComponent => {
    const id = 2 * index + 1;
    const field = inputs[index];
    if (!field) return { type: ComponentType.TextDisplay, id };
    const component = { ...filled(field, fields[field.input.custom_id] ?? fields[field.label ?? ""]), id: id + 1 };
    return type === ComponentType.ActionRow && component.type === ComponentType.TextInput
      ? { type, id, components: [component] }
      : { type: ComponentType.Label, id, component };
  });
  return { custom_id: modal.custom_id, components };
}

function filled({ input, label }: LabelledInput, given: ModalFields[string] | undefined): ModalSubmitComponent {
  const { custom_id } = input;
  if (input.type === ComponentType.Checkbox) {
    return { type: input.type, custom_id, value: String(given ?? input.default) === "true" };
  }
  const required = input.required ?? true;
  if (input.type === ComponentType.TextInput) {
    const value = String(given ?? input.value ?? "");
    const length = lengthOf(value);
    const fits = length === 0 ? !required : length >= (input.min_length ?? 0) && length <= (input.max_length ?? 4000);
    if (!fits) throw new Error(`The field "${label}" does not take ${length} characters`);
    return { type: input.type, custom_id, value };
  }
  const defaults = input.options.filter((option) => option.default).map(({ value }) => value);
  const values = given === undefined ? defaults : [given].flat().map(String);
  if (input.type === ComponentType.RadioGroup) {
    checkChosen(input, values, required ? 1 : 0, 1);
    return { type: input.type, custom_id, value: values[0] ?? null };
  }
  const most = input.max_values ?? (input.type === ComponentType.StringSelect ? 1 : input.options.length);
  if (required || values.length > 0) checkChosen(input, values, input.min_values ?? 1, most);
  return { type: input.type, custom_id, values };
}

function checkChosen(
  { custom_id, options }: { custom_id: string; options: { value: string }[] },
  values: string[],
  fewest: number,
  most: number,
): void {
  const offered = options.map(({ value }) => value);
  if (values.length < fewest || values.length > most || values.some((value) => !offered.includes(value))) {
    throw new Error(`"${custom_id}" takes ${fewest} to ${most} of [${offered}], not [${values}]`);
  }
}
