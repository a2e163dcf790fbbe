import { z } from "zod";
import { BUILT_IN_PROVIDERS } from "../src/config/providers.ts";
import { configSchema } from "../src/config/schema.ts";
import { layerRules } from "./layers.ts";
import { rightsRows } from "./rights-table.ts";
import { documentedVariables } from "./variables.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const REFERENCE = "docs/configuration.md";
const COMMANDS = "docs/commands.md";
const MARKER = "<!-- `npm run generate` writes everything below this line. -->";

/** How a key stands in a path where the operator names it. */
const OWN_NAMES: Record<string, string> = { guilds: "<server id>", channels: "<channel id>", byProvider: "<provider>" };

/** Each generated file's path, and what it should hold. */
export function generatedFiles(read: (path: string) => string): Record<string, string> {
  const schema = jsonSchema();
  const [prose] = read(REFERENCE).split(MARKER);
  const [commands] = read(COMMANDS).split(MARKER);
  const rights = section("Who may do what", ["Who", "May", "Need not be allowed to prompt"], rightsRows());
  return {
    [COMMANDS]: `${commands}${MARKER}\n\n${rights}\n`,
    "bobbin.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
    ".env.example": envExample(),
    "scripts/layers.biome.json": `${JSON.stringify(layerRules(), null, 2)}\n`,
    [REFERENCE]: `${prose}${[MARKER, variablesSection(), providersSection(), ...keySections(schema)].join("\n\n")}\n`,
  };
}

function jsonSchema(): Schema {
  const schema = z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      // zod drops the default of a value that it tidies first.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
      // An address may be "${NAME}".
      if (jsonSchema.format === "uri") delete jsonSchema.format;
    },
  });
  return { title: "Bobbin's config", ...schema };
}

function envExample(): string {
  const entries = documentedVariables().map(({ name, about, example, fallback, isPrimary }) => {
    return `# ${about.replaceAll("`", "")}\n${isPrimary ? `${name}=` : `# ${name}=${example ?? fallback}`}\n`;
  });
  const header = `# Copy this to .env, or let \`bobbin setup\` write it. Bobbin needs the token, and one model key or one
# installed coding agent. The first key that is set picks the default model.\n`;
  return [header, ...entries].join("\n");
}

const code = (text: string | undefined): string => (text === undefined ? "" : `\`${text}\``);

function section(title: string, heads: string[], rows: string[][]): string {
  const lines = [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return `## ${title}\n\n${lines.join("\n")}`;
}

function variablesSection(): string {
  const rows = documentedVariables().map(({ name, fallback, about }) => [code(name), code(fallback), about]);
  return section("Environment variables", ["Variable", "Default", "Meaning"], rows);
}

function providersSection(): string {
  const rows = BUILT_IN_PROVIDERS.map(({ id, variable, model }) => [id, variable, `${id}/${model}`].map(code));
  return section("Built-in providers", ["Provider", "Key", "Default model, if its key is the first one set"], rows);
}

function keySections({ properties = {} }: Schema): string[] {
  return Object.entries(properties)
    .filter(([key]) => key !== "$schema")
    .map(([key, schema]) => section(code(key), ["Key", "Values", "Default", "Meaning"], rowsOf(key, asSchema(schema))));
}

const asSchema = (value: unknown): Schema => (typeof value === "object" && value !== null ? { ...value } : {});

function rowsOf(path: string, schema: Schema, isRequired = false): string[][] {
  const { description = "", default: fallback } = schema;
  const keys = Object.keys(schema.properties ?? {});
  // These keys are explained once, under `tools`.
  if (keys.join() === "allow,deny" || path === "agents.list[].tools") {
    return [[code(path), keys.map(code).join(", "), "", description || "As in tools."]];
  }
  const inner = description.startsWith("Overrides") ? [] : innerRows(path, schema);
  if (inner.length > 0 && !description) return inner;
  const json = JSON.stringify(fallback);
  const shown = isRequired ? "required" : code(json === "{}" || json === "[]" ? undefined : json);
  return [[code(path), valuesOf(schema), shown, description], ...inner];
}

function innerRows(path: string, { properties = {}, required = [], items, additionalProperties }: Schema): string[][] {
  const ownName = OWN_NAMES[path.split(".").at(-1) ?? ""] ?? "<name>";
  if (items) return innerRows(`${path}[]`, asSchema(items));
  if (additionalProperties) return innerRows(`${path}.${ownName}`, asSchema(additionalProperties));
  return Object.entries(properties).flatMap(([key, inner]) =>
    rowsOf(`${path}.${key}`, asSchema(inner), required.includes(key)),
  );
}

function valuesOf({ type, enum: words, anyOf, items, minimum, maximum }: Schema): string {
  if (words) return words.map((word) => code(String(word))).join(", ");
  if (anyOf) return anyOf.map(valuesOf).join(" or ");
  if (type === "array") return `list of ${valuesOf(asSchema(items)).replace("section", "sections")}`;
  if (type === "integer") return `whole number, ${minimum} to ${maximum}`;
  if (type === "number") return `${minimum} to ${maximum}`;
  if (type === "boolean") return "`true`, `false`";
  return type === "object" ? "section" : "text";
}
