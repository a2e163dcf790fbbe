// `tools.exec.alwaysAsk`. It guards against accidents: it cannot see into a script, an alias or a variable.
import { basename } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";

/** Programs that run their arguments or their input as a command. */
const RUNNERS = new Set([
  ...["sh", "bash", "dash", "zsh", "ksh", "fish", "eval", "exec", "command", "builtin", "trap"],
  ...["env", "sudo", "doas", "su", "time", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "flock"],
  ...["xargs", "find", "parallel", "watch", "ssh", "ssh-agent", "caffeinate", "npx", "direnv"],
]);
/** How many shells within shells are parsed. */
const DEEPEST = 4;

/** The first entry that names a command anywhere in the line. */
export function entryAskingFor(line: string, entries: string[], depth = 0): string | undefined {
  const mentioned = (): string | undefined =>
    entries.find((entry) => entry.split(" ").every((word) => line.includes(word)));
  if (depth > DEEPEST) return mentioned();
  const waiting: SyntaxNode[] = [parse(line)];
  let isMalformed = false;
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const entry = node.type === "Command" ? entryFor(node, entries, depth) : undefined;
    if (entry) return entry;
    isMalformed ||= node.type === "Script" && Boolean(node.errors?.length);
    forEachChild(node, (child) => waiting.push(child));
  }
  return isMalformed ? mentioned() : undefined;
}

function entryFor({ name, args, redirects }: Command, entries: string[], depth: number): string | undefined {
  if (!name) return undefined;
  const words = [name, ...args].map((word) => (word.type === "Word" ? word.value : word.text));
  const isRunner = RUNNERS.has(basename(name.value));
  const entry = entries.find((each) => fits(each.split(" "), words, isRunner));
  if (entry || !isRunner) return entry;
  const inputs = redirects.map((each) => (each.type === "HereDoc" ? each.body.text : (each.target?.value ?? "")));
  for (const script of [...words.slice(1), ...inputs]) {
    const inner = /[\s;&|]/.test(script) ? entryAskingFor(script, entries, depth + 1) : undefined;
    if (inner) return inner;
  }
  return undefined;
}

const isOption = (word = ""): boolean => word.startsWith("-");

/**
 * The entry's options may stand anywhere. Its other words come in order, with only options and their values between
 * them: `git -C x push` is a `git push`, and `git stash push` is not.
 */
function fits(entry: string[], words: string[], startsAnywhere: boolean): boolean {
  if (!entry.filter(isOption).every((option) => words.some((word) => word.split("=")[0] === option || word === option)))
    return false;
  const [program = "", ...rest] = entry.filter((word) => !isOption(word));
  /** For each way to read the words so far, how many of `rest` it has found. */
  let progress = new Set<number>();
  for (const [index, word] of words.entries()) {
    const maySkip = isOption(word) || isOption(words[index - 1]);
    const next = new Set(maySkip ? progress : []);
    for (const found of progress) if (word === rest[found]) next.add(found + 1);
    if ((index === 0 || startsAnywhere) && basename(word) === basename(program)) next.add(0);
    if (next.has(rest.length)) return true;
    progress = next;
  }
  return false;
}
