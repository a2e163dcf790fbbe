import { ComponentType } from "discord-api-types/v10";
import { z } from "zod";
import { choice, customId, stringSelect, textDisplay } from "./components.ts";
import { allDistinct, text } from "./fields.ts";

const inputFields = { custom_id: customId, required: z.boolean().optional() };

const textInput = z.object({
  type: z.literal(ComponentType.TextInput),
  ...inputFields,
  style: z.literal([1, 2]),
  label: text(1, 45).optional(),
  value: text(0, 4000).optional(),
  placeholder: text(0, 100).optional(),
  min_length: z.int().min(0).max(4000).optional(),
  max_length: z.int().min(1).max(4000).optional(),
});

const input = z.discriminatedUnion("type", [
  textInput,
  stringSelect,
  z.object({ type: z.literal(ComponentType.RadioGroup), ...inputFields, options: z.array(choice).min(2).max(10) }),
  z.object({
    type: z.literal(ComponentType.CheckboxGroup),
    ...inputFields,
    options: z.array(choice).min(1).max(10),
    min_values: z.int().min(0).max(10).optional(),
    max_values: z.int().min(1).max(10).optional(),
  }),
  z.object({ type: z.literal(ComponentType.Checkbox), custom_id: customId, default: z.boolean().optional() }),
]);

const row = z.discriminatedUnion("type", [
  z.object({
    type: z.literal(ComponentType.ActionRow),
    components: z.tuple([textInput.refine(({ label }) => label, "A label is required")]),
  }),
  z.object({
    type: z.literal(ComponentType.Label),
    label: text(1, 45),
    description: text(0, 100).optional(),
    component: input,
  }),
  textDisplay,
]);

export interface LabelledInput {
  label: string | undefined;
  input: z.infer<typeof input>;
}

export function inputOf(item: z.infer<typeof row>): LabelledInput | undefined {
  if (item.type === ComponentType.Label) return { label: item.label, input: item.component };
  if (item.type === ComponentType.ActionRow) return { label: item.components[0].label, input: item.components[0] };
  return undefined;
}

export const modal = z.object({
  custom_id: customId,
  title: text(1, 45),
  components: z
    .array(row)
    .min(1)
    .max(5)
    .refine(
      (rows) => allDistinct(rows.flatMap((item) => inputOf(item)?.input.custom_id ?? [])),
      "Component custom id cannot be duplicated",
    ),
});

export type Modal = z.infer<typeof modal>;
