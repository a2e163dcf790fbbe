import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import JSON5 from "json5";
import { messageOf, Refusal } from "../../src/base/errors.ts";
import type { Settings } from "../../src/config/settings.ts";

export interface Choices {
  /** Only ones that have no value yet. */
  variables?: Record<string, string>;
  localModel?: { baseUrl: string; id: string };
  workspace?: string;
}

/** Adds to `.env`, and creates the config where there is none. Returns the files that it wrote. */
export function saveChoices(settings: Settings, choices: Choices): string[] {
  const { envFile, configFile } = settings;
  const variables = Object.entries(choices.variables ?? {});
  const written: string[] = [];
  if (variables.length > 0) {
    const before = existsSync(envFile) ? readFileSync(envFile, "utf8") : "";
    writeWhole(envFile, variables.reduce(withVariable, before), 0o600);
    written.push(envFile);
  }
  if (!existsSync(configFile)) {
    writeWhole(configFile, configText(configFile, choices), 0o644);
    written.push(configFile);
  }
  return written;
}

/** Fills in the empty line that a copy of `.env.example` has, or adds one. */
function withVariable(text: string, [name, value]: [string, string]): string {
  const empty = new RegExp(`^([ \\t]*(?:export )?${name}[ \\t]*=)[ \\t]*(?:""|'')?(?=[ \\t]*(?:#.*)?$)`, "gm");
  if (empty.test(text)) return text.replace(empty, (_, start: string) => `${start}${value}`);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  return `${text}${text === "" || text.endsWith("\n") ? "" : newline}${name}=${value}${newline}`;
}

function configText(configFile: string, { localModel, workspace }: Choices): string {
  const manifest = createRequire(import.meta.url).resolve("bobbin/package.json");
  const shipped = (file: string): string => relative(dirname(configFile), join(dirname(manifest), file));
  const config = {
    $schema: shipped("bobbin.schema.json"),
    models: localModel && { providers: { local: { baseUrl: localModel.baseUrl, models: [{ id: localModel.id }] } } },
    agents: { defaults: { model: localModel && `local/${localModel.id}`, workspace } },
    channels: { discord: { allowFrom: [] } },
  };
  const header = `// Every key is optional: see ${shipped("docs/configuration.md")}.
// Only the application's owner or team may use the bot. To let others in, put their ids, in quotes, in allowFrom.`;
  return `${header}\n${JSON5.stringify(config, { space: 2, quote: '"' })}\n`;
}

/** The file appears whole or not at all. */
function writeWhole(file: string, text: string, mode: number): void {
  const target = existsSync(file) ? realpathSync(file) : file;
  const draft = `${target}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode, flag: "wx", flush: true });
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new Refusal(`Cannot write ${file} (${messageOf(error)}). Check the folder's rights and free space.`);
  }
}
