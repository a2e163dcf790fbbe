import type { ElicitationContentValue } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import { type Field, MOST_CHOICES } from "../../domain/question.ts";

type Choices = NonNullable<Field["choices"]>;

const titled = z.array(z.object({ const: z.string(), title: z.string(), description: z.string().nullish() })).nullish();
const listed = z.object({ enum: z.array(z.string()).nullish(), oneOf: titled, anyOf: titled });
const bound = z.number().nullish();
const codex = z.object({
  isSecret: z.boolean().nullish(),
  role: z.string().nullish(),
  questionId: z.string().nullish(),
});

export const propertySchema = listed.extend({
  type: z.enum(["string", "number", "integer", "boolean", "array"]),
  title: z.string().nullish(),
  description: z.string().nullish(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).nullish(),
  items: listed.nullish(),
  minimum: bound,
  maximum: bound,
  minLength: bound,
  maxLength: bound,
  minItems: bound,
  maxItems: bound,
  _meta: z.object({ codex: codex.nullish() }).nullish(),
});

export type Property = z.output<typeof propertySchema> & { id: string; required: boolean };

function choicesOf(property: Property): Choices {
  if (property.type === "boolean") {
    return [
      { value: "true", label: "Yes" },
      { value: "false", label: "No" },
    ];
  }
  const { enum: values, oneOf, anyOf } = property.items ?? property;
  const described = (oneOf ?? anyOf)?.map((option) => ({
    value: option.const,
    label: option.title,
    description: option.description ?? undefined,
  }));
  return described ?? values?.map((value) => ({ value, label: value })) ?? [];
}

export function fieldOf(property: Property): Field {
  const choices = choicesOf(property);
  const fits = choices.length > 0 && choices.length <= MOST_CHOICES;
  const hint = choices.length > MOST_CHOICES ? `Type one of: ${choices.map(({ label }) => label).join(", ")}` : "";
  return {
    id: property.id,
    label: property.title || property.id,
    description: [property.description, hint].filter(Boolean).join(" ") || undefined,
    required: property.required && (property.default ?? undefined) === undefined,
    ...(fits && { choices, multiple: property.type === "array" }),
  };
}

function checkRange(name: string, size: number, unit: string, least?: number | null, most?: number | null): void {
  if (size < (least ?? size)) throw new Refusal(`${name} needs at least ${least}${unit}.`);
  if (size > (most ?? size)) throw new Refusal(`${name} takes at most ${most}${unit}.`);
}

/** An answer in the schema's own type. Refuses one that does not fit. */
export function answerTo(property: Property, answers: string[]): ElicitationContentValue | undefined {
  const name = quote(property.title || property.id, 60);
  const choices = choicesOf(property);
  const given = answers.filter((answer) => answer.trim());
  const [first] = given;
  if (first === undefined) {
    if (fieldOf(property).required) throw new Refusal(`${name} needs an answer.`);
    return property.default ?? undefined;
  }
  const chosen = (typed: string): string => {
    const wanted = unquote(typed).toLowerCase();
    const choice =
      choices.find(({ value }) => value === typed) ??
      choices.find(({ value, label }) => value.toLowerCase() === wanted || label.toLowerCase() === wanted);
    if (!choice && choices.length > 0) throw new Refusal(`${quote(typed, 60)} is not a choice for ${name}.`);
    return choice?.value ?? typed.trim();
  };

  if (property.type === "boolean") return chosen(first) === "true";
  if (property.type === "array") {
    const items = (fieldOf(property).choices ? given : first.split(/[,\n]/).filter((item) => item.trim())).map(chosen);
    checkRange(name, items.length, " choices", property.minItems, property.maxItems);
    return items;
  }
  if (property.type === "string") {
    const text = chosen(first);
    checkRange(name, [...text].length, " characters", property.minLength, property.maxLength);
    return text;
  }
  const number = Number(first);
  const whole = property.type === "integer";
  if (!(whole ? Number.isInteger(number) : Number.isFinite(number))) {
    throw new Refusal(`${name} needs a ${whole ? "whole " : ""}number.`);
  }
  checkRange(name, number, "", property.minimum, property.maximum);
  return number;
}
