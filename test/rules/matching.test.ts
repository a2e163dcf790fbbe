import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { entriesAllowing } from "../../src/host/rules/allow-list.ts";
import { entryAskingFor } from "../../src/host/rules/always-ask.ts";

const allows = (line) => entriesAllowing(line, ["npm test", "git status"]) !== undefined;

test("allow takes lists and pipelines of listed commands, and nothing else", () => {
  const good = ["npm test", " npm  'test' -- \"a b\" *.ts 2>&1", "npm test && git status | npm test;\ngit status"];
  const bad = ["", "npm", "npm tests", "npm test; ls", "npm test $(ls)", "npm test >f", "A=1 npm test", "npm test '"];
  expect([...good, ...bad].filter(allows)).toEqual(good);
});

test("alwaysAsk finds its command wherever it stands", () => {
  const found = [
    ...["git push", "ls && git  push -f", "echo $(git push)", 'echo "`git push`"', "git -C x push", "/bin/git 'push'"],
    ...["A=1 git push", "sudo -u a env B=1 git push", "sh -c 'cd x; git push'", "bash <<E\ngit push\nE"],
    "if true; then git push; fi",
  ];
  const others = ["git stash push", "git commit -m 'git push'", "echo git push", "git pushy"];
  expect([...found, ...others].filter((line) => entryAskingFor(line, ["git push"]))).toEqual(found);
});

test("no command joined to an allowed one runs unasked, as bash judges it", () => {
  const cwd = mkdtempSync(join(tmpdir(), "bobbin-rules-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const piece = fc.constantFrom(
    ...[";", "&&", "||", "|", "&", "|&", "\n", " ", " ", "'", '"', "\\", "\\\n", "#", " #", "`", "$(", ")", "(", "$"],
    ...["<(", ">", "2>&1", "<<", "{", "}", "=", "*", "\r", "$'", "fine", "fine ", "other", " other ", ";other"],
    ...["$(other)", "`other`", "\nother\n"],
  );
  const joined = fc.array(piece, { minLength: 1, maxLength: 7 }).map((pieces) => `fine ${pieces.join("")}`);
  const lines = fc.sample(joined, { seed: 15, numRuns: 4000 }).filter((line) => entriesAllowing(line, ["fine"]));
  expect(lines.filter((line) => line.includes("other")).length).toBeGreaterThan(50);

  // With no PATH, any command but `fine` comes to the handler, which prints the line.
  const judge = `PATH=/nowhere; fine() { :; }; command_not_found_handle() { printf '%q\\n' "$line" >&3; }
    exec 3>&1; for line; do (eval "$line"; wait) >/dev/null 2>&1; done`;
  const ranOthers = (all) =>
    spawnSync("bash", ["--norc", "-c", judge, "bash", ...all], { cwd, encoding: "utf8" }).stdout;
  expect(ranOthers(["fine $(other)"])).not.toBe("");
  expect(ranOthers(lines)).toBe("");
  expect(readdirSync(cwd)).toEqual([]);
});
