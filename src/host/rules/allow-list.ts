// `tools.exec.allow`. Only syntax that is named here passes; all else asks.
import { type CommandArgument, parse, type Redirection, type SyntaxNode, type WordPart } from "unbash";

/** Shells and parsers disagree on whether these separate words. */
const INVISIBLE = /[^\P{C}\n\t]/u;

/** The entries that allow the line, if each of its commands starts with one. */
export function entriesAllowing(line: string, entries: string[]): string[] | undefined {
  const commands = INVISIBLE.test(line) ? [undefined] : commandsIn(parse(line));
  const used = new Set<string>();
  for (const words of commands) {
    const entry = words && entries.find((each) => each.split(" ").every((word, index) => word === words[index]));
    if (!entry) return undefined;
    used.add(entry);
  }
  return used.size > 0 ? [...used] : undefined;
}

/** The words of each command in a list or pipeline, and undefined for anything else. */
function commandsIn(node: SyntaxNode): (string[] | undefined)[] {
  switch (node.type) {
    case "Script":
      return node.errors?.length ? [undefined] : node.commands.flatMap(commandsIn);
    case "Statement":
      return commandsIn(node.command);
    case "AndOr":
      return node.commands.flatMap(commandsIn);
    case "Pipeline":
      return node.prefixes.length > 0 ? [undefined] : node.commands.flatMap(commandsIn);
    case "Command": {
      if (!node.name || node.prefix.length > 0 || !node.redirects.every(joinsOutputs)) return [undefined];
      const words = [node.name, ...node.args].map(plainValueOf);
      return [words.every((word) => word !== undefined) ? words : undefined];
    }
    default:
      return [undefined];
  }
}

/** `2>&1` and `>&2` touch no file. */
function joinsOutputs(redirection: Redirection): boolean {
  if (redirection.operator !== ">&" || redirection.descriptor?.type === "FileDescriptorVariable") return false;
  return ["1", "2"].includes(redirection.target?.text ?? "");
}

function plainValueOf(word: CommandArgument): string | undefined {
  return word.type === "Word" && (word.parts ?? []).every(isPlain) ? word.value : undefined;
}

function isPlain(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isPlain);
  if (part.type === "Glob") return part.kind !== "bracket";
  return part.type === "Literal" || part.type === "SingleQuoted";
}
