import { posix } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";

export interface Whereabouts {
  /** The working folder, from the top of the repository. */
  folder: string;
  /** That of the script which holds the command. */
  scriptFolder: string;
}

export interface ShellCommand extends Whereabouts {
  words: string[];
  /** The words of each `for` around it, by variable. */
  loops: ReadonlyMap<string, string[]>;
}

/** What follows the last variable or substitution in a path, such as `/unit.sh` in `$HERE/unit.sh`. */
function knownEndOf(word: string): string | undefined {
  if (!/[$`]/.test(word)) return undefined;
  const unknownEnds = Math.max(...[..."$`)}"].map((mark) => word.lastIndexOf(mark)));
  const slash = word.indexOf("/", unknownEnds);
  return slash < 0 ? "" : word.slice(slash);
}

/** The files of the repository that a word may name. A variable at its start stands for any of the usual folders. */
export function pathsOf(word: string | undefined, { folder, scriptFolder }: Whereabouts): string[] {
  if (!word || posix.isAbsolute(word)) return [];
  const end = knownEndOf(word);
  if (end === "") return [];
  const paths = end ? [scriptFolder, folder, "."].map((start) => posix.join(start, end)) : [posix.join(folder, word)];
  return [...new Set(paths)].filter((path) => !path.startsWith(".."));
}

function folderAfter(word: string, { folder, scriptFolder }: Whereabouts): string {
  const end = knownEndOf(word);
  if (end === undefined) return posix.join(folder, word);
  return posix.join(/\$\{?(0|BASH_SOURCE)/.test(word) ? scriptFolder : ".", end);
}

/** A script's commands in the order in which they are written, each with the folder that it runs in. */
export function commandsIn(script: string, start: Whereabouts): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let [folder, previous] = [start.folder, start.folder];
  let loops = new Map<string, string[]>();
  const visit = (node: SyntaxNode): void => {
    const outer = { folder, loops };
    if (node.type === "For")
      loops = new Map([...loops, [node.name.value, (node.wordlist ?? []).map(({ value }) => value)]]);
    if (node.type === "Command" && node.name) {
      const words = [node.name, ...node.args].map((word) => (word.type === "Word" ? word.value : word.text));
      const [program, target = "-"] = words.filter((word) => word !== "--");
      if (program === "cd" || program === "pushd" || program === "popd")
        [previous, folder] = [folder, target === "-" ? previous : folderAfter(target, { ...start, folder })];
      else commands.push({ ...start, folder, words, loops });
    }
    forEachChild(node, visit);
    loops = outer.loops;
    if (node.type === "Subshell" || node.type === "CommandExpansion") folder = outer.folder;
  };
  visit(parse(script));
  return commands;
}
