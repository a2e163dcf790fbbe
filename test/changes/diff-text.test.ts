import { expect, test } from "vitest";
import { showDiffPage } from "../../commands/worktrees/diff-page.ts";
import { partsOf } from "../../commands/worktrees/patch-text.ts";
import { cardText, optional, withOptionalBlock, withOptionalDetails } from "../../src/domain/card-text.ts";
import { dependenciesIn } from "../../src/domain/dependencies.ts";
import { notablePart } from "../../src/tasks/changes/card.ts";

const patchOf = (...lines) => ["diff --git a/a b/a", "--- a/a", "+++ b/a", "@@ -1 +1 @@", ...lines, ""].join("\n");

test("a file's parts hold all of it, show what is invisible, and cannot close their block", () => {
  expect(partsOf(patchOf("-a\r", "+b\r"))).toEqual(["@@ -1 +1 @@\n-a\n+b"]);
  expect(partsOf(patchOf("-a", "+a\r", "+x\u202ey"))).toEqual(["@@ -1 +1 @@\n-a\n+a<U+000D>\n+x<U+202E>y"]);
  const long = `+${"```🧵".repeat(2000)}`;
  const parts = partsOf(patchOf(long));
  for (const part of parts) expect(part).not.toMatch(/```|\p{Surrogate}|^.{1501}/su);
  expect(parts.join("\n").replace(/\n\+↪|\u200b/g, "")).toBe(`@@ -1 +1 @@\n${long}`);
});

test("the menu leads to every file, and each page fits Discord's limits", () => {
  const file = (_, n) => ({ path: `${"`".repeat(200)}${n}`, added: 1e6, removed: 1e6, isFolded: n >= 70 });
  const files = Array.from({ length: 100 }, file);
  const reached = new Set(["0.0"]);
  for (const value of reached) {
    const at = Number.parseInt(value, 10);
    const patch = at < 70 ? { text: patchOf(...Array(99).fill(`+${"x".repeat(73)}`)), isCut: true } : undefined;
    const page = { version: "v".repeat(20), files, patch };
    const { text, components } = showDiffPage("s".repeat(36), page, { file: at, part: 1 });
    const [menu, ...steps] = components.flatMap((row) => row.components);
    expect(text.length).toBeLessThan(1800);
    expect(menu.options.length).toBeLessThanOrEqual(25);
    expect(new Set(menu.options.map((option) => option.value)).size).toBe(menu.options.length);
    for (const { custom_id } of [menu, ...steps]) expect(custom_id.length).toBeLessThanOrEqual(100);
    for (const option of menu.options) reached.add(option.value);
  }
  expect(reached.size).toBe(70 + 3);
});

test("a full card gives up its log and its small print, and keeps its state, its warnings and what is notable", () => {
  const first = Array(3).fill({ name: "n".repeat(99), bytes: 5e6 });
  const kinds = ["dependencies-added", "dependencies-removed", "unread-manifests", "ci", "deleted-tests", "large"];
  const warning = `⚠️ ${"w".repeat(900)}`;
  const check = withOptionalBlock({ lines: ["❌ Failed", "```", "l".repeat(1200), "```", "-# Also on main"] });
  const size = withOptionalDetails({ lines: ["9 files", `-# ${"f".repeat(100)}`] });
  const notable = notablePart({ size: { notable: kinds.map((kind) => ({ kind, first, count: 40 })) } });
  const text = cardText([{ lines: ["**Check failed**"] }, size, notable, check, { lines: [warning] }]);
  expect(text.length).toBeLessThanOrEqual(2000);
  expect(text.split("\n")).toEqual(["**Check failed**", ...size.lines, ...notable.brief, ...check.brief, warning]);
  expect(text.match(/\(4\.8 MB\) and 39 more/g)).toHaveLength(6);
  const [first700, second700] = ["a", "b"].map((letter) => optional({ lines: [letter.repeat(700)] }));
  expect(cardText([first700, second700, { lines: [warning] }]).split("\n")).toEqual([
    ...first700.lines,
    warning,
    "-# Some details do not fit on this card.",
  ]);
  expect(cardText([size, check])).toBe([...size.lines, ...check.lines].join("\n"));
});

test.each([
  ["package.json", '\uFEFF{"dependencies":{"a":"^1","b":"github:x/y"},"scripts":{"c":""}}', ["a", "b@github:x/y"]],
  ["package.json", "{", undefined],
  ["requirements-dev.txt", "# no\r\nFoo_Bar>=1\r\n-r other.txt\r\n-e git+https://x/y", ["foo-bar", "git+https://x/y"]],
  [
    "pyproject.toml",
    '[project]\nname = "no"\ndependencies = [\n  "a[x]>=1", # "no"\n  "b",\n]\nkeywords = ["no"]\n[dependency-groups]\ndev = ["c"]',
    ["a", "b", "c"],
  ],
  [
    "crates/x/Cargo.toml",
    '[package]\nname = "no"\n[dependencies]\na = { features = [\n"no",\n] }\nb.workspace = true\n[dev-dependencies.c]\nversion = "1"',
    ["a", "b", "c"],
  ],
  [
    "go.mod",
    "module no\ngo 1.22\nrequire x.io/a v1.0.0\nrequire (\n\tx.io/b v2.0.0\n\tno v1.0.0 // indirect\n)",
    ["x.io/a", "x.io/b"],
  ],
  ["Gemfile", "source 'no'\n  gem 'a', '~> 1'", ["a"]],
  ["pom.xml", "<dependency>\n<groupId>g</groupId>\n<artifactId>a</artifactId>", ["g:a"]],
  ["app/build.gradle.kts", 'dependencies {\n  implementation("g:a:1")\n}', ["g:a"]],
  ["A.csproj", '<PackageReference Include="A.B" Version="1" />', ["A.B"]],
])("the dependencies in %s", (path, text, names) => expect(dependenciesIn(path, text)).toEqual(names));
