// Providers refuse a whole request for one schema that breaks their rules.

type Schema = Record<string, unknown>;

export interface ObjectSchema extends Schema {
  type: "object";
  properties: Schema;
}

const UNIONS = ["anyOf", "oneOf", "allOf"];
/** Anthropic and OpenAI take none of these at the top. */
const NOT_AT_THE_TOP = [...UNIONS, "enum", "const", "not"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SUBSCHEMAS = [...UNIONS, "items", "prefixItems", "additionalProperties", "not"];
const DEEPEST = 32;

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A tool's input schema in a form that every provider takes. It may allow more than the server does. */
export function portableSchema(listed: Schema): ObjectSchema {
  const schema = adapt(listed, 0);
  const branches = UNIONS.flatMap((key) => schema[key]).filter(isSchema);
  const properties: Schema = Object.assign({}, ...[...branches, schema].map((each) => each.properties));
  const rest = Object.entries(schema).filter(([key]) => !NOT_AT_THE_TOP.includes(key));
  return { ...Object.fromEntries(rest), type: "object", properties };
}

function adapt({ $schema: _, ...schema }: Schema, depth: number): Schema {
  if (depth > DEEPEST) return {};
  const adaptInner = (value: unknown): unknown => (isSchema(value) ? adapt(value, depth + 1) : value);
  for (const [key, value] of Object.entries(schema)) {
    if (SUBSCHEMAS.includes(key)) schema[key] = Array.isArray(value) ? value.map(adaptInner) : adaptInner(value);
    if (SCHEMA_MAPS.includes(key) && isSchema(value))
      schema[key] = Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, adaptInner(inner)]));
  }
  // Forms of older drafts, which Anthropic checks against 2020-12.
  if (Array.isArray(schema.items)) schema.items = { anyOf: schema.items };
  for (const key of ["required", "exclusiveMinimum", "exclusiveMaximum"])
    if (typeof schema[key] === "boolean") delete schema[key];
  // OpenAI wants to be told what an array holds.
  if ([schema.type].flat().includes("array")) schema.items ??= {};
  return schema;
}
