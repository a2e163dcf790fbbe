import type { Variables } from "./environment.ts";
import type { Problem } from "./problems.ts";

const DEEPEST_NESTING = 20;
const REFERENCE = /\$\{\s*(\w+)\s*(?::-([^{}$]*))?\}/g;
const API_KEY_PATH = /^models\.providers\.[^.]+\.apiKey$/;
const VARIABLE_NAME = /^\$?([A-Z][A-Z0-9_]*)$/;
/** Not the fillers that a server without keys is given, such as EMPTY or NO_KEY. */
const SURELY_A_VARIABLE = /^\$|^(?!NO_|DUMMY_|FAKE_).*_(KEY|TOKEN|SECRET)(_|$)/;

/** A config file's value with the variables that it names filled in, and a problem for each that is not set. */
export function fillInVariables(written: unknown, variables: Variables): { value: unknown; unset: Problem[] } {
  const unset: Problem[] = [];

  function fillInText(text: string, path: string[]): string {
    const bare = API_KEY_PATH.test(path.join(".")) ? VARIABLE_NAME.exec(text.trim())?.[1] : undefined;
    if (bare && variables[bare]) return variables[bare];
    if (bare && SURELY_A_VARIABLE.test(text.trim())) {
      unset.push({ path, message: `names ${bare}, which is not set. Put it in .env, and write "\${${bare}}" here` });
    }
    return text.replace(REFERENCE, (_, name: string, fallback: string | undefined) => {
      const value = variables[name] ?? fallback;
      if (value === undefined) unset.push({ path, message: `reads ${name}, which is not set. Put it in .env` });
      return value ?? "";
    });
  }

  function fillIn(value: unknown, path: string[]): unknown {
    if (typeof value === "string") return fillInText(value, path);
    // No key lies this deep, so the schema refuses whatever is below.
    if (typeof value !== "object" || value === null || path.length > DEEPEST_NESTING) return value;
    const entries = Object.entries(value).map(([key, inner]): [string, unknown] => [
      key,
      fillIn(inner, [...path, key]),
    ]);
    return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
  }

  return { value: fillIn(written, []), unset };
}
