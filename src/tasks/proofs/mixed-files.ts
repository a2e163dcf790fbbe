import { isDeepStrictEqual } from "node:util";
import { z } from "zod";

/** A piece of a file that can be swapped for that of another version, while the rest stays. */
export interface Part {
  differs(a: string, b: string): boolean;
  /** `into`, with this part as `from` has it. */
  transplant(into: string, from: string): string;
  /** Empty where the file lacks it. */
  of(text: string): string;
}

const jsonObject = z.record(z.string(), z.unknown());

/** A file that does not parse has no keys. It is for the check to complain of that. */
function keysIn(text: string): Record<string, unknown> {
  try {
    return jsonObject.safeParse(JSON.parse(text.trim())).data ?? {};
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

export function scriptsIn(manifest: string): Map<string, string> {
  const scripts = Object.entries(jsonObject.safeParse(keysIn(manifest).scripts).data ?? {});
  // Composer also takes a list.
  return new Map(
    scripts.map(([name, line]) => [
      name,
      [line]
        .flat()
        .filter((each) => typeof each === "string")
        .join("\n"),
    ]),
  );
}

function jsonKeys(keys: string[]): Part {
  const partOf = (text: string): Record<string, unknown> => {
    const all = keysIn(text);
    return Object.fromEntries(keys.map((key) => [key, all[key]]));
  };
  return {
    differs: (a, b) => !isDeepStrictEqual(partOf(a), partOf(b)),
    of: (text) => JSON.stringify(partOf(text)).slice(1, -1),
    transplant(into, from) {
      const mixed = JSON.stringify({ ...keysIn(into), ...partOf(from) }, null, /^[ \t]+/m.exec(into)?.[0]);
      // The check may include a formatter, so a version that somebody wrote is better than one made here.
      return [into, from].find((text) => isDeepStrictEqual(keysIn(text), JSON.parse(mixed))) ?? `${mixed}\n`;
    },
  };
}

function blocks(pattern: RegExp): Part {
  const blocksIn = (text: string): string[] => (text.match(pattern) ?? []).map((block) => block.trim());
  const partOf = (text: string): string => blocksIn(text).join("\n\n");
  const restOf = (text: string): string => text.replace(pattern, "").trim();
  return {
    differs: (a, b) => partOf(a) !== partOf(b),
    of: partOf,
    transplant(into, from) {
      if (restOf(into) === restOf(from)) return from;
      const missing = blocksIn(from);
      // A block that both have stays where it is, since what follows may need it.
      const kept = into.replace(pattern, (block) => {
        const index = missing.indexOf(block.trim());
        if (index < 0) return "";
        missing.splice(index, 1);
        return block;
      });
      return `${[kept.trim(), ...missing].filter(Boolean).join("\n\n")}\n`;
    },
  };
}

/** For a build file, in which almost anything can switch tests off. It is swapped whole. */
function allBut(pattern: RegExp): Part {
  const partOf = (text: string): string => text.replace(pattern, "").replace(/\s+/g, " ").trim();
  return { differs: (a, b) => partOf(a) !== partOf(b), of: partOf, transplant: (_, from) => from };
}

const CHECK_KEYS = [
  ...["scripts", "workspaces", "config", "wireit", "nx"],
  ...["jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig"],
];
const DEPENDENCY_KEYS = [
  ...["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"],
  ...["overrides", "resolutions", "pnpm", "packageManager"],
];

/** A file that holds tests, or a part of the check, beside other things. */
interface MixedFile {
  name: RegExp;
  kind: "test" | "check";
  part: Part;
  /** What new tests may need of it in order to run at all. Unset for a `check`: the whole file. */
  needed?: Part;
}

function buildFile(name: RegExp, dependencies: RegExp): MixedFile {
  const part = allBut(dependencies);
  return { name, kind: "check", part, needed: part };
}

const MIXED_FILES: MixedFile[] = [
  {
    name: /(^|\/)package\.json$/,
    kind: "check",
    part: jsonKeys(CHECK_KEYS),
    needed: jsonKeys([...CHECK_KEYS, ...DEPENDENCY_KEYS]),
  },
  {
    name: /(^|\/)(pyproject\.toml|setup\.cfg|Pipfile)$/,
    kind: "check",
    part: blocks(
      /^\[+(tool[.:])?(pytest|coverage|mypy|pyright|ruff|flake8|tox|poe|taskipy|hatch\.envs|(pdm\.|rye\.)?scripts)\b.*(\r?\n(?!\[).*)*\n?/gm,
    ),
  },
  { name: /(^|\/)composer\.json$/, kind: "check", part: jsonKeys(["scripts"]) },
  buildFile(/(^|\/)Cargo\.toml$/, /^\[.*dependencies\b.*(\r?\n(?!\[).*)*|^version\b.*/gm),
  buildFile(
    /(^|\/)pom\.xml$/,
    /<dependency>[^<]*(<(?!\/?dependency>)[^<]*)*<\/dependency>|<\/?dependencies>|<([\w-]+\.)*version>[^<]*/g,
  ),
  buildFile(/(^|\/)build\.gradle(\.kts)?$/, /^dependencies \{.*(\r?\n(?!\S).*)*\r?\n\}|^version\b.*/gm),
  // As rustfmt lays a module out, only its own closing brace starts a line.
  {
    name: /\.rs$/,
    kind: "test",
    part: blocks(/^#\[cfg\((test|all\(test,.*)\)\]\s+(#\[.*\s+)*(pub\S* )?mod \w+(;$\s*| \{$[\s\S]*?^\}$)/gm),
  },
];

export const mixedFileAt = (path: string): MixedFile | undefined => MIXED_FILES.find(({ name }) => name.test(path));
