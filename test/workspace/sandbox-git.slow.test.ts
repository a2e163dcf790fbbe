import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { createWorktree, planWorktree } from "../../src/workspace/git/worktrees.ts";
import { runProgram } from "../../src/workspace/programs/run-program.ts";
import { Sandbox } from "../../src/workspace/sandbox/sandbox.ts";
import { eventually } from "../support/eventually.ts";
import { createCaller } from "../tools/fixture.ts";
import { commitAll, createRepository, createSite, git, put, textOf } from "./fixture.ts";

const COMMIT = "echo $RANDOM >> b.txt && git add -A && git commit -qm Sandboxed";
const NO_HOOKS = "git -c core.hooksPath=/dev/null";
const unavailable = process.platform !== "linux" || (spawnSync("bwrap", ["--version"]).status !== 0 && !process.env.CI);

/** Git before 2.46 cannot migrate. There the folder alone makes Bobbin ask git for the refs. */
function createWithReftable(folder: string): void {
  createRepository(folder);
  const migrating = ["refs", "migrate", "--ref-format=reftable"];
  spawnSync("git", migrating, { cwd: folder, env: { PATH: process.env.PATH } });
  mkdirSync(join(folder, ".git/reftable"), { recursive: true });
}

async function setUp(kind: string, create: (folder: string) => void = createRepository) {
  const site = createSite();
  create(site.workspace);
  git(site.workspace, "branch", "bobbin/other");
  git(site.workspace, "branch", "release");
  const worktree =
    kind === "worktree" ? (await planWorktree(site.settings, site.workspace, "1", "fix")).worktree : undefined;
  if (worktree) await createWorktree(site.settings, worktree);
  const folder = worktree?.path ?? site.workspace;
  const caller = createCaller(site, { sandboxed: true, workspace: folder }, { worktree });
  const confinement = { owner: "a", workspace: folder, worktree, rules: caller.context.agent.sandbox };
  const run = (command: string) => caller.text(execTool, { command });
  const subject = (name: string) => git(site.workspace, "log", "-1", "--format=%s", name);
  return { ...site, folder, caller, confinement, run, subject, own: worktree?.branch ?? "main" };
}

describe.skipIf(unavailable).each(["worktree", "checkout"])("confined git in a %s", (kind) => {
  test("takes turns with a person on its own branch, also after packing", async () => {
    const { run, folder, subject, own } = await setUp(kind);
    expect(await run(`${COMMIT} && git repack -qdl`)).toBe("(no output)");
    expect([subject(own), git(folder, "status", "--porcelain")]).toEqual(["Sandboxed", ""]);
    put(folder, { "c.txt": "by hand" });
    commitAll(folder);
    expect(await run(`git status --porcelain; ${COMMIT}; git log --format=%s`)).toBe(
      "Sandboxed\nChange\nSandboxed\nChange",
    );
    expect(git(folder, "rev-list", "--count", own)).toBe("4");
    git(folder, "fsck", "--strict");
  });

  test("sees what a person stages, and every commit after its small packs are joined", async () => {
    const { run, folder, settings } = await setUp(kind);
    const rounds = kind === "checkout" ? 32 : 1;
    for (let round = 0; round < rounds; round++) {
      git(folder, "commit", "--allow-empty", "-qm", "By hand");
      await run("true");
    }
    put(folder, { "staged.txt": "staged by hand" });
    git(folder, "add", "staged.txt");
    const seen = await run("git fsck --no-dangling; git rev-list --count HEAD; git show :staged.txt");
    expect(seen).toBe(`${rounds + 1}\nstaged by hand`);
    const stored = readdirSync(join(settings.dataDir, "sandbox/git-objects"), { recursive: true });
    expect(stored.filter((name) => name.endsWith(".pack")).length).toBeLessThan(5);
  });

  test("reads a reftable repository less what is hidden, and takes no commit there", async () => {
    const { run, folder, workspace, subject, own, caller } = await setUp(kind, createWithReftable);
    put(workspace, { "a.txt": "private-words" });
    git(workspace, "update-ref", "refs/bobbin-snapshots/other", git(workspace, "stash", "create"));
    git(workspace, "checkout", "--", "a.txt");
    const look = `git for-each-ref; git cat-file --batch-all-objects --batch; git --git-dir=${workspace}/.git log --all -p`;
    const seen = await run(look);
    expect(seen).toContain("refs/heads/release");
    expect(seen).not.toMatch(/private-words|bobbin-snapshots/);

    git(folder, "commit", "--allow-empty", "-qm", "By hand");
    const status = "git status --short --branch; git log --format=%s";
    expect(await run(status)).toBe(`## ${own}\nBy hand\nChange`);
    git(folder, "checkout", "--quiet", "--detach");
    git(folder, "commit", "--allow-empty", "-qm", "Detached");
    expect(await run(status)).toBe("## HEAD (no branch)\nDetached\nBy hand\nChange");
    expect(await run(COMMIT)).toContain("Read-only file system");
    expect([subject(own), caller.notices]).toEqual(["By hand", []]);
  });

  test("moves no other branch, even after checking it out", async () => {
    const { run, subject, caller, workspace } = await setUp(kind);
    expect(await run(`${COMMIT}; git branch -f bobbin/other HEAD`)).toContain("only its own branch");
    await run(`${NO_HOOKS} branch -f bobbin/other HEAD; ${NO_HOOKS} branch -D release`);
    await run("git checkout -q release");
    await run(`${NO_HOOKS} commit --allow-empty -m Stray`);
    expect([subject("bobbin/other"), subject("release")]).toEqual(["Change", "Change"]);
    expect(caller.notices).toEqual([
      expect.stringContaining("`bobbin/other` was not moved"),
      expect.stringContaining("`release`"),
    ]);
    expect(git(workspace, "for-each-ref", "--format=%(subject)", "refs/bobbin-kept")).toContain("Stray");
  });

  test("keeps the branches that it makes, and its stash", async () => {
    const { run, subject, workspace, own } = await setUp(kind);
    await run(`git checkout -qb idea && ${COMMIT} && echo kept > a.txt && git stash -q`);
    expect(subject("idea")).toBe("Sandboxed");
    expect(
      await run(`git checkout -q ${own} && git branch -qD idea 2>/dev/null && git stash pop -q && cat a.txt`),
    ).toBe("kept");
    expect(git(workspace, "branch", "--list", "idea")).toBe("");
  });

  test("is not disturbed by Bobbin carrying its work over meanwhile", async () => {
    const { run, folder, caller, own } = await setUp(kind);
    const round = `git checkout -qb idea$n && echo $n >> a.txt && git stash -q && git stash pop -q && ${COMMIT} &&
      git checkout -q ${own} && git merge -q idea$n && git branch -qD idea$n 2>/dev/null`;
    expect(await run(`for n in 1 2 3 4 5; do ${round}; done; git stash list`)).toBe("(no output)");
    expect([git(folder, "rev-list", "--count", own), git(folder, "branch", "--list", "idea*")]).toEqual(["6", ""]);
    expect(caller.notices).toEqual([]);
  });

  test("damages no object and plants nothing, and works again after wiping its git folder", async () => {
    const { run, workspace, folder, subject, own } = await setUp(kind);
    const config = textOf(workspace, ".git/config");
    const forged = git(workspace, "hash-object", "../.env");
    await run(`cd "$(git rev-parse --absolute-git-dir)"; rm -rf "$(cat objects/info/alternates)"/*
      id=$(echo other | git hash-object -w --stdin); mkdir -p objects/${forged.slice(0, 2)}
      cp objects/\${id:0:2}/\${id:2} objects/${forged.slice(0, 2)}/${forged.slice(2)}
      rm config hooks; echo '[core] pager = planted' > config; mkdir hooks; touch hooks/post-commit`);
    await run('rm -rf "$(git rev-parse --absolute-git-dir)"/*');
    expect(textOf(workspace, ".git/config")).toBe(config);
    expect(readdirSync(join(workspace, ".git/hooks"))).not.toContain("post-commit");
    expect(existsSync(join(workspace, ".git/objects", forged.slice(0, 2), forged.slice(2)))).toBe(false);
    git(folder, "fsck", "--strict");
    expect(await run(COMMIT)).toBe("(no output)");
    expect(subject(own)).toBe("Sandboxed");
  });

  test("shows the commits of a process that still runs, and of one whose bot was killed", async () => {
    const { processes, settings, confinement, folder, subject, own } = await setUp(kind);
    const { spec, tidy } = await processes.sandbox.confineShell(`${COMMIT}; cat`, folder, confinement);
    const child = await processes.spawn("a", spec);
    await eventually(() => expect(subject(own)).toBe("Sandboxed"));
    await child.end();
    const unwatched = await processes.sandbox.confineShell("git commit --allow-empty -m Late", folder, confinement);
    await Promise.all([tidy(), unwatched.tidy()]);
    await runProgram(settings, unwatched.spec);
    expect(subject(own)).toBe("Sandboxed");
    await new Sandbox(settings, pino({ level: "silent" })).recover();
    expect(subject(own)).toBe("Late");
  });
});
