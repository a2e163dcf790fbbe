import { posix } from "node:path";
import picomatch from "picomatch";
import { scriptsIn } from "./mixed-files.ts";
import { RECIPE_RUNNERS, type RecipeRunner, recipesFor } from "./recipes.ts";
import { commandsIn, pathsOf, type ShellCommand, type Whereabouts } from "./shell-commands.ts";
import type { TreeFiles } from "./tree-files.ts";

const SHELL = /^(sh|bash|dash|zsh|source|\.)$/;
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|zx|python[\d.]*|ruby|perl|php|pwsh)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-s|run-p|npm-run-all2?|turbo|lerna|nx|composer)$/;
/** With one of these, a script may be that of any package. */
const IN_WORKSPACES = /^(turbo|lerna|nx|workspaces?|-(r|w|ws|F)|--(recursive|ws|workspaces?|filter)(=.*)?)$/;
const PACKAGE_FOLDER_OPTIONS = ["--prefix", "--cwd", "--dir", "-C"];
const PACKAGE_SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"];
/** These alter how every script runs. */
const SCRIPT_SETTING = /^.*(script-?shell|ignore-?scripts|node-?options|yarn-?path).*/gim;
/** Each runs one file of the project's. */
const OWN_FILES = new Map(Object.entries({ tox: "tox.ini", nox: "noxfile.py", rake: "Rakefile" }));
/** These run the rest of their words. */
const WRAPPER = /^(env|cross-env|exec|time|timeout|nice|npx|uv|poetry|pipenv|bundle|run|c8|nyc|-.*|\w+=.*|\d+\w?)$/;
/** These run a command that comes after words of their own, as in `pnpm exec tsx run.ts`. */
const LAUNCHER = /^(npm|pnpm|yarn|dotenv|dotenvx|xvfb-run|mise|nix|direnv|pdm|hatch|rye|conda)$/;
/** After one of these, a file's name is what is checked, and not what checks. */
const RUNS_NO_FILE = /^(-[cemnpl]|--(check|eval|print|test|run))$/;
const PRELOAD_OPTIONS = ["-r", "--require", "--import", "--loader"];
const CONFIG_OPTIONS = ["--config", "--config-file", "--configuration", "--rcfile", "--require", "--import"];
const SHORT_CONFIG_OPTIONS = new Map([
  ...["jest", "vitest", "pytest", "eslint"].map((name): [string, string[]] => [name, ["-c"]]),
  ...["node", "tsx", "mocha"].map((name): [string, string[]] => [name, ["-r"]]),
]);
const SCRIPT_ENDINGS = ["", ".js", ".ts", "/index.js"];
/** A script may call itself from ever deeper folders, and a change's scripts may be anything. */
const MOST_SCRIPTS = 500;
const LONGEST_SCRIPT = 200_000;
const MOST_STARS = 3;

/** What a check is made of. */
export interface Trace {
  /** The files that it runs or takes its config from. One that is only an argument, as in `eslint cart.js`, is none. */
  paths: Set<string>;
  /** By file, the lines that it runs: all of a program, and of a manifest or a Makefile only those that it reaches. */
  runs: Map<string, string[]>;
  /** The programs that it runs by name, and not as one of many in a loop. */
  named: Map<string, "shell" | "program">;
}

/** Follows command lines through shell scripts, recipes and the scripts of packages. In doubt, it follows too many. */
export async function traceOf(files: TreeFiles, ...lines: (string | undefined)[]): Promise<Trace> {
  const tracer = new Tracer(files);
  for (const line of lines) await tracer.followLine(line, { folder: ".", scriptFolder: "." });
  return tracer.trace;
}

/** Whether the check runs something else from this file than it did. A test may well gain and change cases. */
export function isRewritten(path: string, isTest: boolean, before: Trace, after: Trace): boolean {
  const [old = [], now = []] = [before.runs.get(path), after.runs.get(path)];
  if (!isTest) return old.join("\n") !== now.join("\n");
  const kind = before.named.get(path);
  if (kind === "shell") return old.some((line, index) => now[index] !== line);
  const kept = new Set(now);
  return kind === "program" && old.filter((line) => kept.has(line)).length < old.length / 2;
}

const valuesOf = (args: string[], options: string[]): string[] =>
  args.flatMap((word, index) => {
    const option = options.find((each) => word.startsWith(`${each}=`));
    if (option) return word.slice(option.length + 1);
    return options.includes(args[index - 1] ?? "") ? word : [];
  });

const operandsOf = (args: string[], options: string[] = []): string[] =>
  args.filter((word, index) => !word.startsWith("-") && !options.includes(args[index - 1] ?? ""));

const isKnownRunner = (word: string): boolean =>
  /^\w/.test(word) &&
  [SHELL, INTERPRETER, PACKAGE_MANAGER, ...RECIPE_RUNNERS.map(({ name }) => name)].some((name) => name.test(word));

class Tracer {
  readonly trace: Trace = { paths: new Set(), runs: new Map(), named: new Map() };
  readonly #seen = new Set<string>();
  readonly #files: TreeFiles;

  constructor(files: TreeFiles) {
    this.#files = files;
  }

  async followLine(line: string | undefined, start: Whereabouts): Promise<void> {
    const key = `${start.folder}\0${start.scriptFolder}\0${line}`;
    if (!line || line.length > LONGEST_SCRIPT || this.#seen.has(key) || this.#seen.size >= MOST_SCRIPTS) return;
    this.#seen.add(key);
    for (const command of commandsIn(line, start)) await this.#followCommand(command);
  }

  #note(path: string, lines: string[]): void {
    const meant = lines.map((line) => line.trim()).filter((line) => !/^($|#(?!!)|\/\/)/.test(line));
    const earlier = new Set(this.trace.runs.get(path));
    if (meant.length > 0)
      this.trace.runs.set(path, [...(this.trace.runs.get(path) ?? []), ...meant.filter((line) => !earlier.has(line))]);
  }

  async #followCommand(command: ShellCommand): Promise<void> {
    const { words } = command;
    const [program = "", ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
    const name = posix.basename(program);
    for (const word of valuesOf(args, [...CONFIG_OPTIONS, ...(SHORT_CONFIG_OPTIONS.get(name) ?? [])]))
      for (const path of pathsOf(word, command)) this.trace.paths.add(path);

    const runner = RECIPE_RUNNERS.find((each) => each.name.test(name));
    if (runner) return this.#followRecipes(runner, args, command);
    if (PACKAGE_MANAGER.test(name) || (name === "node" && args.includes("--run")))
      await this.#followScripts(name, args, command);
    if (SHELL.test(name)) return this.#followShell(args, command);
    if (INTERPRETER.test(name)) return this.#followInterpreter(args, command);
    if (name === "concurrently") {
      for (const line of operandsOf(args)) await this.followLine(line.replace(/^(\w+):/, "$1 run "), command);
      return;
    }
    await this.#followFile(/[/$]/.test(program) ? program : OWN_FILES.get(name), command);
    const inner = args.findIndex((word) => isKnownRunner(word) || word.endsWith(".sh"));
    if (LAUNCHER.test(name) && inner >= 0) await this.#followCommand({ ...command, words: args.slice(inner) });
  }

  async #followShell(args: string[], command: ShellCommand): Promise<void> {
    const [first] = args.filter((word, index) => !word.startsWith("-") && !/^-\w*o$/.test(args[index - 1] ?? ""));
    const options = args.slice(0, args.indexOf(first ?? ""));
    if (options.some((word) => /^-\w*c$/.test(word))) await this.followLine(first, command);
    else if (!options.includes("-n")) await this.#followFile(first, command, true);
  }

  async #followInterpreter(all: string[], command: ShellCommand): Promise<void> {
    const preloads = valuesOf(all, PRELOAD_OPTIONS);
    const args = all.filter((word) => !preloads.includes(word));
    const file =
      args.find((word) => RUNS_NO_FILE.test(word) || /^[^-].*\.\w+$/.test(word)) ??
      operandsOf(args).find((word, index) => index === 0 && /[/$]/.test(word));
    if (file === "-m") {
      // A file of that name would be run in place of an installed module.
      const module = (args[args.indexOf(file) + 1] ?? "").replaceAll(".", "/");
      for (const ending of [".py", "/__main__.py"]) await this.#followFile(module + ending, command);
    } else if (file && !file.startsWith("-"))
      for (const ending of posix.extname(file) ? [""] : SCRIPT_ENDINGS) await this.#followFile(file + ending, command);
  }

  async #followScripts(program: string, args: string[], where: Whereabouts): Promise<void> {
    const name = program === "composer" ? "composer.json" : "package.json";
    const folder = posix.join(where.folder, valuesOf(args, PACKAGE_FOLDER_OPTIONS)[0] ?? ".");
    for (const path of [folder, "."].flatMap((each) => PACKAGE_SETTINGS.map((file) => posix.join(each, file))))
      this.#note(path, (await this.#files.read(path))?.text.match(SCRIPT_SETTING) ?? []);

    const isForAll = [program, ...args].some((word) => IN_WORKSPACES.test(word));
    const others = isForAll ? await this.#files.find((path) => posix.basename(path) === name) : [];
    const words = [...operandsOf(args), ...valuesOf(args, ["--target", "--targets"])].flatMap((word) =>
      word.split(","),
    );
    const wanted = words.filter(Boolean).flatMap((word) => [`pre${word}`, word, `post${word}`]);
    // As in `run-s "test:*"`.
    const fits = (script: string, word: string): boolean =>
      word.includes("*") ? script.startsWith(word.slice(0, word.indexOf("*"))) : script === word;
    for (const path of new Set([posix.join(folder, name), ...others])) {
      const manifest = await this.#files.read(path);
      if (!manifest) continue;
      if (manifest.path !== path) this.trace.paths.add(manifest.path);
      const [scripts, home] = [[...scriptsIn(manifest.text)], posix.dirname(path)];
      for (const [script, line] of wanted.flatMap((word) => scripts.filter(([each]) => fits(each, word)))) {
        this.#note(manifest.path, [`${script}: ${line}`]);
        await this.followLine(line.replace(/^@(?!php\b)/gm, "composer "), { folder: home, scriptFolder: home });
      }
    }
  }

  async #followRecipes(runner: RecipeRunner, args: string[], where: Whereabouts): Promise<void> {
    const { fileOptions, folderOptions, settings } = runner;
    const folder = posix.join(where.folder, valuesOf(args, folderOptions)[0] ?? ".");
    const here = { folder, scriptFolder: folder };
    const goals = operandsOf(args, [...fileOptions, ...folderOptions]).filter((word) => !/^(\d+$|\w+=)/.test(word));
    for (const name of [...valuesOf(args, fileOptions), ...runner.files]) {
      const parts = new Set<string>();
      const text = await this.#withIncludes(runner, pathsOf(name, here), here, parts);
      if (parts.size === 0) continue;
      const lines = recipesFor(runner.rulesIn(text.slice(0, LONGEST_SCRIPT)), goals);
      for (const path of parts) {
        this.trace.paths.add(path);
        this.#note(path, [...(text.match(settings) ?? []), ...lines]);
      }
      for (const line of lines) await this.followLine(line.replace(/^[\s@+-]+/, ""), here);
      return;
    }
  }

  /** The text of those files and of all that they take in. Each is added to `parts`. */
  async #withIncludes(runner: RecipeRunner, paths: string[], where: Whereabouts, parts: Set<string>): Promise<string> {
    const texts: string[] = [];
    for (const path of await this.#expand(paths)) {
      const file = await this.#files.read(path);
      if (!file || parts.has(file.path)) continue;
      parts.add(file.path);
      const includes = runner.include ? [...file.text.matchAll(runner.include)] : [];
      const names = includes.flatMap(([, list = ""]) => list.match(/\S+/g) ?? []);
      const from = { ...where, scriptFolder: posix.dirname(path) };
      const included = names.flatMap((name) => pathsOf(name, from));
      texts.push(file.text, await this.#withIncludes(runner, included, where, parts));
    }
    return texts.join("\n");
  }

  async #expand(globs: string[]): Promise<string[]> {
    const paths: string[][] = [];
    for (const glob of globs) {
      const isPlain = /^[\w./* -]{1,200}$/.test(glob) && glob.split("*").length <= MOST_STARS + 1;
      paths.push(isPlain && glob.includes("*") ? await this.#files.find(picomatch(glob)) : [glob]);
    }
    return paths.flat();
  }

  async #followFile(word: string | undefined, command: ShellCommand, isShell = false): Promise<void> {
    const loop = command.loops.get(/^(?:\.\/)?\$\{?(\w+)\}?$/.exec(word ?? "")?.[1] ?? "");
    for (const path of await this.#expand((loop ?? [word]).flatMap((each) => pathsOf(each, command)))) {
      this.trace.paths.add(path);
      const file = await this.#files.read(path);
      if (!file) continue;
      this.trace.paths.add(file.path);
      this.#note(file.path, file.text.split("\n"));
      const isScript = isShell || /^#!.*\b(ba|da|z)?sh\b/.test(file.text) || path.endsWith(".sh");
      if (!loop) this.trace.named.set(file.path, isScript ? "shell" : "program");
      if (isScript)
        await this.followLine(file.text, { folder: command.folder, scriptFolder: posix.dirname(file.path) });
    }
  }
}
