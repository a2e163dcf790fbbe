import { servedAt } from "./preview.ts";
import { type DetectStack, firstOf, type TopFolder } from "./stack.ts";

const DEV_REQUIREMENTS = /^(requirements[-_](dev|tests?)|(dev|tests?)[-_]requirements)\.txt$/;
const TEST_GROUPS = ["test", "tests", "testing", "dev"];
/** Before Python 3.13 an environment does not ignore itself, and would become part of every change. */
const NEW_ENVIRONMENT = "python3 -m venv .venv && echo '*' > .venv/.gitignore";

interface Environment {
  file: string;
  program: string;
  setup: string;
  /** Goes before a tool's name. */
  run: string;
}

export const python: DetectStack = async (top) => {
  const requirements = top.names.filter((name) => name === "requirements.txt" || DEV_REQUIREMENTS.test(name));
  const pyproject = await top.read("pyproject.toml");
  const texts = await Promise.all(["setup.py", "setup.cfg", "tox.ini", ...requirements].map((name) => top.read(name)));
  const usesPytest =
    Boolean(firstOf(top, "pytest.ini", "conftest.py")) || [pyproject, ...texts].some((text) => /\bpytest\b/.test(text));
  const environment = managed(top, pyproject) ?? plain(top, pyproject, requirements, usesPytest);
  if (!environment) return undefined;
  const { file, program, setup, run } = environment;
  const tests = usesPytest ? "pytest" : unittestOf(top);
  const manage = `${program === "python3" ? ".venv/bin/" : run}python manage.py`;
  const preview = firstOf(top, "manage.py") ? servedAt(`${manage} runserver`, 8000) : undefined;
  return { file, programs: [program], setup, checks: tests ? [run + tests] : [], preview };
};

function unittestOf(top: TopFolder): string | undefined {
  if (firstOf(top, "manage.py")) return "python manage.py test";
  const folder = firstOf(top, "tests", "test");
  // Beside a package.json, that folder more likely holds JavaScript.
  if (folder && !firstOf(top, "package.json")) return `python -m unittest discover -s ${folder}`;
  return top.names.some((name) => /^test.*\.py$/.test(name)) ? "python -m unittest" : undefined;
}

function managed(top: TopFolder, pyproject: string): Environment | undefined {
  const lockFile = firstOf(top, "uv.lock", "poetry.lock");
  const file = lockFile ?? "pyproject.toml";
  const extra = testGroupIn(pyproject, "project.optional-dependencies");
  if (lockFile === "poetry.lock" || (!lockFile && /^\[tool\.poetry[.\]]/m.test(pyproject))) {
    // In the worktree, every session that shares it finds the environment.
    const setup = `POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${extra ? ` --extras ${extra}` : ""}`;
    return { file, program: "poetry", setup, run: "poetry run " };
  }
  if (!lockFile && !/^\[tool\.uv[.\]]/m.test(pyproject)) return undefined;
  const group = testGroupIn(pyproject, "dependency-groups");
  const options = [lockFile && "--locked", extra && `--extra ${extra}`, group && group !== "dev" && `--group ${group}`];
  return { file, program: "uv", setup: ["uv sync", ...options.filter(Boolean)].join(" "), run: "uv run " };
}

function plain(
  top: TopFolder,
  pyproject: string,
  requirements: string[],
  usesPytest: boolean,
): Environment | undefined {
  // Many a pyproject.toml holds only the settings of tools.
  const packageFile = /^\[(project|build-system)\]/m.test(pyproject) ? "pyproject.toml" : firstOf(top, "setup.py");
  const file = packageFile ?? requirements[0] ?? firstOf(top, "pytest.ini", "conftest.py");
  if (!file) return undefined;
  const extra = testGroupIn(pyproject, "project.optional-dependencies");
  const group = extra ? undefined : testGroupIn(pyproject, "dependency-groups");
  const packages = [
    ...(packageFile ? [extra ? `-e '.[${extra}]'` : "-e ."] : []),
    ...(group ? [`--group ${group}`] : []),
    ...requirements.map((name) => `-r ${name}`),
    ...(usesPytest ? ["pytest"] : []),
  ];
  const steps = [
    NEW_ENVIRONMENT,
    ...(group ? [".venv/bin/pip install 'pip>=25.1'"] : []),
    `.venv/bin/pip install ${packages.join(" ")}`,
  ];
  // Unlike `pytest` alone, `python -m` finds the modules of the top folder.
  return {
    file,
    program: "python3",
    setup: steps.join(" && "),
    run: usesPytest ? ".venv/bin/python -m " : ".venv/bin/",
  };
}

/** The key in a table of pyproject.toml that lists what the tests need. */
function testGroupIn(pyproject: string, table: string): string | undefined {
  const section = pyproject.split(/^\[/m).find((part) => part.startsWith(`${table}]`)) ?? "";
  return TEST_GROUPS.find((name) => new RegExp(`^"?${name}"? *=`, "m").test(section));
}
