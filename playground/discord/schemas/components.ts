import {
  type APIMessageComponent,
  type APIMessageTopLevelComponent,
  ButtonStyle,
  ComponentType,
} from "discord-api-types/v10";
import { z } from "zod";
import { invalidField } from "../errors.ts";
import { allDistinct, lengthOf, text, typedAs } from "./fields.ts";

// https://discord.com/developers/docs/components/reference
export const customId = text(1, 100);

const button = z
  .looseObject({
    type: z.literal(ComponentType.Button),
    style: z.int().min(ButtonStyle.Primary).max(ButtonStyle.Link),
    label: text(1, 80).optional(),
    emoji: z.looseObject({}).optional(),
    custom_id: customId.optional(),
    url: z.url().max(512).optional(),
    disabled: z.boolean().optional(),
  })
  .refine(({ label, emoji }) => label || emoji, "A label or an emoji is required")
  .refine(
    ({ style, url, custom_id }) => (style === ButtonStyle.Link ? url && !custom_id : custom_id && !url),
    "A link button needs a url, any other a custom id, and none may have both",
  );

export const choice = z.looseObject({
  label: text(1, 100),
  value: text(1, 100),
  description: text(0, 100).optional(),
  default: z.boolean().optional(),
});

const selectFields = {
  custom_id: customId,
  placeholder: text(0, 150).optional(),
  min_values: z.int().min(0).max(25).optional(),
  max_values: z.int().min(1).max(25).optional(),
  required: z.boolean().optional(),
};

export const stringSelect = z
  .looseObject({
    type: z.literal(ComponentType.StringSelect),
    ...selectFields,
    options: z.array(choice).min(1).max(25),
  })
  .refine(({ options }) => allDistinct(options.map(({ value }) => value)), "The option value is already used")
  .refine(({ options, max_values = 1 }) => max_values <= options.length, "Fewer options than max_values");

const entitySelect = z.looseObject({
  type: z.literal([
    ComponentType.UserSelect,
    ComponentType.RoleSelect,
    ComponentType.MentionableSelect,
    ComponentType.ChannelSelect,
  ]),
  ...selectFields,
});

const actionRow = z.looseObject({
  type: z.literal(ComponentType.ActionRow),
  components: z
    .array(z.discriminatedUnion("type", [button, stringSelect, entitySelect]))
    .min(1)
    .max(5)
    .refine(
      (row) => row.length === 1 || row.every(({ type }) => type === ComponentType.Button),
      "A select menu takes a whole row",
    ),
});

export const textDisplay = z.looseObject({ type: z.literal(ComponentType.TextDisplay), content: text(1, 4000) });

const section = z.looseObject({
  type: z.literal(ComponentType.Section),
  components: z.array(textDisplay).min(1).max(3),
  accessory: z.discriminatedUnion("type", [button, z.looseObject({ type: z.literal(ComponentType.Thumbnail) })]),
});

const decoration = z.looseObject({
  type: z.literal([ComponentType.MediaGallery, ComponentType.File, ComponentType.Separator]),
});

const container = z.looseObject({
  type: z.literal(ComponentType.Container),
  components: z.array(z.discriminatedUnion("type", [actionRow, textDisplay, section, decoration])).min(1),
});

export const topLevelComponent = typedAs<APIMessageTopLevelComponent>(
  z.discriminatedUnion("type", [actionRow, textDisplay, section, decoration, container]),
);

export function flattenComponents(components: readonly APIMessageComponent[]): APIMessageComponent[] {
  return components.flatMap((component) => [
    component,
    ...("components" in component ? flattenComponents(component.components) : []),
    ...("accessory" in component ? [component.accessory] : []),
  ]);
}

/** The rules that span a message's components. */
export function checkLayout(components: APIMessageTopLevelComponent[], isV2: boolean): void {
  const all = flattenComponents(components);
  if (!allDistinct(all.flatMap((component) => ("custom_id" in component ? component.custom_id : [])))) {
    throw invalidField("components", "Component custom id cannot be duplicated", "COMPONENT_CUSTOM_ID_DUPLICATED");
  }
  if (isV2) {
    const texts = all.flatMap((component) => ("content" in component ? component.content : []));
    if (all.length > 40) throw invalidField("components", "Total number of components cannot exceed 40");
    if (lengthOf(...texts) > 4000) throw invalidField("components", "Displayable text cannot exceed 4000");
  } else if (components.length > 5 || components.some(({ type }) => type !== ComponentType.ActionRow)) {
    throw invalidField("components", "Must be 5 or fewer action rows");
  }
}
