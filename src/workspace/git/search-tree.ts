import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Git } from "./git.ts";

const GREP = ["grep", "-F", "-a", "-o", "-z", "--full-name", "--no-line-number", "--no-column", "--no-color"];

/** Git searches line by line, so a value of several lines is known by its longest. */
const longestLineOf = (value: string): string => value.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a));

/** For each of the values that a tree holds, the files that hold it. The values are on no command line. */
export async function findInTree(git: Git, tree: string, values: readonly string[]): Promise<Map<string, string[]>> {
  if (values.length === 0) return new Map();
  const input = `${values.map(longestLineOf).join("\n")}\n`;
  const { code, stdout, stderr } = await git.attempt([...GREP, "-f", "-", tree, "--"], { input });
  if (code !== 0 && code !== 1) throw new Refusal(`git could not search the files for secrets: ${quote(stderr)}`);
  const hits = [...stdout.matchAll(/([^\0]+)\0([^\n]*)\n/g)];
  const found = values.map((value): [string, string[]] => {
    const line = longestLineOf(value);
    return [value, hits.flatMap(([, name = "", match]) => (match?.includes(line) ? name.slice(tree.length + 1) : []))];
  });
  return new Map(found.filter(([, paths]) => paths.length > 0));
}
