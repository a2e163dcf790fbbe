import { z } from "zod";

/** Gives the names of the packages that a manifest asks for, or nothing if it cannot be read. */
type Reader = (text: string) => string[] | undefined;

const matches = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, ...groups]) => groups.filter(Boolean).join(":"));

const versions = z.record(z.string(), z.string()).optional();
const jsonManifest = z.object({
  ...{ dependencies: versions, devDependencies: versions, optionalDependencies: versions, peerDependencies: versions },
  ...{ require: versions, "require-dev": versions },
});
/** A URL, a path or an alias, which brings other code than the name promises. */
const OTHER_SOURCE = /^(?!workspace:|catalog:).*[:/]/;

const readJson: Reader = (text) => {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return undefined;
  }
  const manifest = jsonManifest.safeParse(json).data;
  const entries = manifest && Object.values(manifest).flatMap((table) => Object.entries(table ?? {}));
  return entries?.map(([name, version]) => (OTHER_SOURCE.test(version) ? `${name}@${version}` : name));
};

/** Python's index takes `Foo_bar` and `foo-bar` for one name. A bare URL stands for itself. */
function requirementIn(line: string): string[] {
  const [, url, name] = /^(?:-e\s+)?([\w+]+:\/\/\S+)|^(\w[\w.-]*)/.exec(line.trim()) ?? [];
  return url ? [url] : name ? [name.toLowerCase().replace(/[_.]/g, "-")] : [];
}

/** Tables whose keys are packages, as in Cargo's, Poetry's and Pipenv's manifests. */
const PACKAGE_TABLE = /(?:^|\.)(?:(?:dev-|build-)?dependencies|(?:dev-)?packages)(?:\.([^.]+))?$/;
/** Where `pyproject.toml` has lists of requirements, by table and key. */
const REQUIREMENT_LIST =
  /^(project\.(optional-)?dependencies|dependency-groups|build-system\.requires|tool\.(uv|pdm)\.dev-dependencies)(\.|$)/;
const STRING_OR_COMMENT = /"([^"]*)"|'([^']*)'|#.*|\{[^{}]*\}/g;

/** Line by line, as manifests are written. */
const readToml: Reader = (text) => {
  const names: string[] = [];
  let [table, key] = ["", ""];
  let isInList = false;
  for (const line of text.split("\n").map((each) => each.trim())) {
    const heading = isInList ? undefined : /^\[+([^[\]]+)\]/.exec(line)?.[1];
    const assigned: RegExpExecArray | null = isInList ? null : /^["']?([\w-]+)[\w."'-]{0,99}\s*=/.exec(line);
    if (heading) [table, key] = [heading.trim(), ""];
    key = assigned?.[1] ?? key;
    const packages = table.startsWith("tool.setuptools") ? null : PACKAGE_TABLE.exec(table);
    if (REQUIREMENT_LIST.test(`${table}.${key}`))
      names.push(...matches(line.slice(assigned?.[0].length), STRING_OR_COMMENT).flatMap(requirementIn));
    else if (heading && packages?.[1]) names.push(packages[1]);
    else if (assigned && packages && !packages[1]) names.push(key);
    const bare = line.replace(STRING_OR_COMMENT, "");
    if (bare.includes("[") !== bare.includes("]")) isInList = bare.includes("[");
  }
  return names;
};

const matching =
  (pattern: RegExp): Reader =>
  (text) =>
    matches(text, pattern);

const READERS: [name: RegExp, read: Reader][] = [
  [/(^|\/)(package|composer)\.json$/, readJson],
  [/(^|\/)(Cargo\.toml|pyproject\.toml|Pipfile)$/, readToml],
  [
    /(^|\/)([\w-]*requirements[\w.-]*|requirements\/[\w.-]+)\.(txt|in)$/,
    (text) => text.split("\n").flatMap(requirementIn),
  ],
  [/(^|\/)go\.mod$/, matching(/^(?:require)?[ \t]*([\w.~/-]+)[ \t]+v\d\S*[ \t\r]*(?:\/\/(?! indirect).*)?$/gm)],
  [/(^|\/)Gemfile$/, matching(/^[ \t]*gem[ (]+["']([\w.-]+)/gm)],
  [/(^|\/)pom\.xml$/, matching(/<dependency>\s*<groupId>([^<]+)<\/groupId>\s*<artifactId>([^<]+)</g)],
  [/\.gradle(\.kts)?$/, matching(/^[ \t]*\w+[ (]+["']([\w.-]+):([\w.-]+)/gm)],
  [/\.(cs|fs|vb)proj$/, matching(/<PackageReference\s+Include="([^"]+)"/g)],
];

const readerOf = (path: string): Reader | undefined => READERS.find(([name]) => name.test(path))?.[1];

export const isManifest = (path: string): boolean => readerOf(path) !== undefined;

/** Undefined for a manifest that cannot be read. An empty text is that of a file which does not exist. */
export function dependenciesIn(path: string, text: string): string[] | undefined {
  return text.trim() === "" ? [] : readerOf(path)?.(text.replace(/^\uFEFF/, ""));
}
