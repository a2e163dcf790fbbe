import { parseDocument } from "yaml";
import { z } from "zod";

interface Rule {
  targets: string[];
  needs: string[];
  lines: string[];
}

/** A program that runs the shell lines which a file lists under a goal. */
export interface RecipeRunner {
  name: RegExp;
  /** In the order in which it looks for them. */
  files: string[];
  fileOptions: string[];
  folderOptions: string[];
  /** Its first group has the names of the files to take in. */
  include?: RegExp;
  /** The lines that alter how every recipe runs. */
  settings: RegExp;
  rulesIn(text: string): Rule[];
}

const ASSIGNMENT = /^(?:export +|override +)?(\w+)[ \t]*[:?]*=(.*)$/gm;
const MAKE_RULE =
  /^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n#;]*)(;.*|#.*)?((?:\n(?:\t.*|#.*|(?:ifn?(?:eq|def)|else|endif)\b.*| *$))*)/gm;
const JUST_RULE = /^@?([\w-]+)(?![\w-])[^\n:]*:(?!=)([^\n#]*).*((?:\n(?:[ \t].*|$))*)/gm;
const MOST_NESTED = 3;
const MOST_EXPANDED_CHARS = 1_000_000;

/** Replaces each use of a variable, which is the first group of `use`. */
function expanderOf(text: string, use: RegExp): (line: string) => string {
  const variables = new Map([["MAKE", "make"]]);
  for (const [, name = "", value = ""] of text.matchAll(ASSIGNMENT))
    variables.set(name, value.trim().replace(/^(["'])([^"']*)\1$/, "$2"));
  let room = MOST_EXPANDED_CHARS;
  const expand = (line: string, depth = 0): string =>
    line.replace(use, (_, name: string) => {
      const value = variables.get(name) ?? "";
      room -= value.length;
      return depth < MOST_NESTED && room > 0 ? expand(value, depth + 1) : "";
    });
  return (line) => expand(line);
}

const joinedLines = (text: string): string => text.replaceAll("\r\n", "\n").replace(/\\\n[ \t]*/g, " ");
const wordsIn = (line: string): string[] => line.match(/\S+/g) ?? [];

/** It knows plain rules and variables, and no patterns or functions. */
function makeRules(makefile: string): Rule[] {
  const text = joinedLines(makefile);
  const expand = expanderOf(text, /\$[({](\w+)[)}]/g);
  return [...text.matchAll(MAKE_RULE)].map(([, targets = "", needs = "", rest = "", recipe = ""]) => ({
    targets: wordsIn(expand(targets)),
    needs: wordsIn(expand(needs)),
    lines: (rest + recipe).split("\n").flatMap((line) => (/^[\t;]/.test(line) ? expand(line.slice(1)) : [])),
  }));
}

function justRules(justfile: string): Rule[] {
  const text = joinedLines(justfile);
  const expand = expanderOf(text, /\{\{ *(\w+) *\}\}/g);
  const aliases = [...text.matchAll(/^alias +(\S+) *:= *(\S+)/gm)];
  return [...text.matchAll(JUST_RULE), ...aliases].map(([, name = "", needs = "", recipe = ""]) => ({
    targets: [name],
    needs: needs.match(/[\w-]+/g) ?? [],
    lines: recipe.split("\n").map(expand),
  }));
}

const taskStep = z.union([z.string(), z.object({ cmd: z.string().optional(), task: z.string().optional() })]);
const taskSteps = z.array(taskStep.catch({}));
const taskfile = z.object({
  tasks: z.record(
    z.string(),
    z
      .union([
        z.string().transform((cmd) => ({ cmds: [cmd], deps: [] })),
        taskSteps.transform((cmds) => ({ cmds, deps: [] })),
        z.object({ cmd: taskStep.optional(), cmds: taskSteps.default([]), deps: taskSteps.default([]) }),
      ])
      .catch({ cmds: [], deps: [] }),
  ),
});

function taskRules(text: string): Rule[] {
  const document = parseDocument(text);
  const { tasks = {} } = (document.errors.length === 0 && taskfile.safeParse(contentOf(document)).data) || {};
  const rules = Object.entries(tasks).map(([name, task]) => {
    const steps = [...("cmd" in task && task.cmd ? [task.cmd] : []), ...task.cmds];
    const called = [...task.deps, ...steps.filter((step) => typeof step !== "string")];
    return {
      targets: [name],
      needs: called.flatMap((step) => (typeof step === "string" ? step : (step.task ?? []))),
      lines: steps.flatMap((step) => (typeof step === "string" ? step : (step.cmd ?? []))),
    };
  });
  return [{ targets: ["default"], needs: [], lines: [] }, ...rules];
}

/** An alias that leads nowhere, or too far, is for the check to complain of. */
function contentOf(document: ReturnType<typeof parseDocument>): unknown {
  try {
    return document.toJS();
  } catch (error) {
    if (error instanceof ReferenceError) return undefined;
    throw error;
  }
}

export const RECIPE_RUNNERS: RecipeRunner[] = [
  {
    name: /^g?make$/,
    files: ["GNUmakefile", "makefile", "Makefile"],
    fileOptions: ["-f", "--file"],
    folderOptions: ["-C", "--directory"],
    include: /^[-s]?include[ \t]+([^\n#]+)/gm,
    settings: /^(export +|override +)?(\.IGNORE|\.?SHELL|\.SHELLFLAGS|MAKEFLAGS)\b.*/gm,
    rulesIn: makeRules,
  },
  {
    name: /^just$/,
    files: ["justfile", "Justfile", ".justfile"],
    fileOptions: ["-f", "--justfile"],
    folderOptions: ["-d", "--working-directory"],
    include: /^import\??[ \t]+["']([^"'\n]+)/gm,
    settings: /^set +shell\b.*/gm,
    rulesIn: justRules,
  },
  {
    name: /^task$/,
    files: ["Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml"],
    fileOptions: ["-t", "--taskfile"],
    folderOptions: ["-d", "--dir"],
    settings: /\bignore_error:.*/g,
    rulesIn: taskRules,
  },
];

/** The lines of these goals and of what they need, with marks such as `@` and `-`. With no goal, those of the first. */
export function recipesFor(rules: Rule[], goals: string[]): string[] {
  const first = rules.flatMap(({ targets }) => targets).filter((target) => !target.startsWith("."));
  const wanted = new Set(goals.length > 0 ? goals : first.slice(0, 1));
  const byTarget = new Map<string, Rule[]>();
  for (const rule of rules)
    for (const target of rule.targets) if (!byTarget.get(target)?.push(rule)) byTarget.set(target, [rule]);
  const reached = new Set<Rule>();
  for (const goal of wanted)
    for (const rule of byTarget.get(goal) ?? []) {
      if (!reached.has(rule)) for (const need of rule.needs) wanted.add(need);
      reached.add(rule);
    }
  return [...reached].flatMap(({ lines }) => lines);
}
