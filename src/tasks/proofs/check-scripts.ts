import { posix } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { recipesFor } from "./makefile.ts";
import { scriptsIn } from "./mixed-files.ts";

/** The text of a file of the base, if it has that file. */
type Read = (path: string) => Promise<string | undefined>;

const SHELL = /^(sh|bash|dash|zsh|source|\.)$/;
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-s|run-p|npm-run-all)$/;
const MAKE = /^g?make$/;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
/** These run the rest of their words. */
const WRAPPER = /^(env|cross-env|exec|time|timeout|nice|npx|uv|poetry|pipenv|bundle|run|c8|nyc|-.*|\w+=.*|\d+\w?)$/;
/** After one of these, a file's name is what is checked, and not what checks. */
const RUNS_NO_FILE = /^(-[cemnpl]|--(check|eval|print|test))$/;

/**
 * The paths that a check runs as programs, directly or through shell scripts, a Makefile and the scripts of
 * `package.json`. A file that is only an argument, as in `eslint cart.js`, is none of them.
 */
export async function scriptsNamedBy(check: string, read: Read): Promise<string[]> {
  const paths = new Set<string>();
  const seen = new Set<string>();

  async function followLine(line: string | undefined, start: string): Promise<void> {
    if (!line || seen.has(`${start}\0${line}`)) return;
    seen.add(`${start}\0${line}`);
    let folder = start;
    for (const words of commandsIn(line)) {
      const [program = "", ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
      if (program === "cd") folder = posix.join(folder, args[0] ?? "");
      else await followCommand(program, args, folder);
    }
  }

  async function followCommand(program: string, args: string[], folder: string): Promise<void> {
    const name = posix.basename(program);
    const operands = args.filter((word) => !word.startsWith("-"));
    if (PACKAGE_MANAGER.test(name)) {
      const scripts = scriptsIn(await read(posix.join(folder, "package.json")));
      for (const script of operands.flatMap((word) => [`pre${word}`, word, `post${word}`]))
        await followLine(scripts.get(script), folder);
    }
    if (SHELL.test(name)) {
      if (args.some((word) => /^-\w*c$/.test(word))) await followLine(operands[0], folder);
      else if (!args.includes("-n")) await followFile(operands[0], folder, true);
    } else if (INTERPRETER.test(name)) {
      const file = args.find((word) => RUNS_NO_FILE.test(word) || /^[^-].*\.\w+$/.test(word));
      if (!file?.startsWith("-")) await followFile(file, folder, false);
    } else if (MAKE.test(name)) await followMake(args, folder);
    else if (program.includes("/")) await followFile(program, folder, false);
  }

  async function followMake(args: string[], start: string): Promise<void> {
    const after = (option: string): string | undefined => args.find((_, index) => args[index - 1] === option);
    const [into, file] = [after("-C"), after("-f")];
    const folder = posix.join(start, into ?? ".");
    const goals = args.filter((word, index) => !/^(-|\d+$|\w+=)/.test(word) && !/^-[Cf]$/.test(args[index - 1] ?? ""));
    for (const name of file ? [file] : MAKEFILES) {
      const path = posix.join(folder, name);
      const text = path.startsWith("..") ? undefined : await read(path);
      if (text === undefined) continue;
      paths.add(path);
      for (const line of recipesFor(text, goals)) await followLine(line, folder);
      return;
    }
  }

  async function followFile(word: string | undefined, folder: string, isShell: boolean): Promise<void> {
    const path = word && !posix.isAbsolute(word) && posix.join(folder, word);
    if (!path || path.startsWith("..")) return;
    paths.add(path);
    const text = await read(path);
    if (isShell || /^#!.*\b(ba|da|z)?sh\b/.test(text ?? "")) await followLine(text, folder);
  }

  await followLine(check, ".");
  return [...paths];
}

/** The words of each command, in the order in which they are written. */
function commandsIn(line: string): string[][] {
  const commands: Command[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command") commands.push(node);
    forEachChild(node, visit);
  };
  visit(parse(line));
  return commands.flatMap(({ name, args }) =>
    name ? [[name, ...args].map((word) => (word.type === "Word" ? word.value : word.text))] : [],
  );
}
