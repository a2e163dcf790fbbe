const ASSIGNMENT = /^(?:export +|override +)?(\w+)[ \t]*[:?]*=(.*)$/gm;
const RULE = /^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n#;]*)(;.*|#.*)?((?:\n(?:\t.*|#.*| *$))*)/gm;
const MOST_NESTED = 3;

/**
 * The shell lines that `make` would run for these goals and their prerequisites. It knows plain rules and variables,
 * and no patterns, functions or includes.
 */
export function recipesFor(makefile: string, goals: string[]): string[] {
  const text = makefile.replaceAll("\r\n", "\n").replace(/\\\n[ \t]*/g, " ");
  const variables = new Map([["MAKE", "make"]]);
  for (const [, name = "", value = ""] of text.matchAll(ASSIGNMENT)) variables.set(name, value.trim());
  const expand = (line: string, depth = 0): string =>
    line.replace(/\$[({](\w+)[)}]/g, (_, name: string) =>
      depth < MOST_NESTED ? expand(variables.get(name) ?? "", depth + 1) : "",
    );
  const wordsIn = (line: string): string[] => expand(line).match(/\S+/g) ?? [];
  const rules = [...text.matchAll(RULE)].map(([, targets = "", needs = "", rest = "", recipe = ""]) => ({
    targets: wordsIn(targets),
    needs: wordsIn(needs),
    lines: (rest + recipe).split("\n").filter((line) => /^[\t;]/.test(line)),
  }));

  const first = rules.flatMap(({ targets }) => targets).filter((target) => !target.startsWith("."));
  const wanted = new Set(goals.length > 0 ? goals : first.slice(0, 1));
  const lines: string[] = [];
  for (const goal of wanted)
    for (const rule of rules.filter(({ targets }) => targets.includes(goal))) {
      for (const need of rule.needs) wanted.add(need);
      lines.push(...rule.lines.map((line) => expand(line).replace(/^[\s;@+-]+/, "")));
    }
  return lines;
}
