import { z } from "zod";

/** Discord counts code points, not UTF-16 units. */
export function lengthOf(...texts: (string | null | undefined)[]): number {
  return texts.reduce((sum, text) => sum + [...(text ?? "")].length, 0);
}

export function text(min: number, max: number): z.ZodString {
  const rule = min > 0 ? `Must be between ${min} and ${max} in length.` : `Must be ${max} or fewer in length.`;
  return z.string().refine((value) => lengthOf(value) >= min && lengthOf(value) <= max, rule);
}

export const snowflake = z.string().regex(/^\d{1,20}$/, "Value is not snowflake.");

export function allDistinct(values: unknown[]): boolean {
  return new Set(values).size === values.length;
}

/** Gives what a schema has accepted the API's own type, whose enums and unions zod cannot infer. */
export function typedAs<T>(schema: z.ZodType): z.ZodType<T> {
  return schema.transform((value) => value as T);
}
