import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { createWorktree, planWorktree } from "../../src/workspace/git/worktrees.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { explainFailure } from "../../src/workspace/sandbox/start-failure.ts";
import { type Caller, createCaller } from "../tools/fixture.ts";
import { createRepository, createSite, git, put, TOKEN, textOf } from "./fixture.ts";

const lacksBubblewrap = process.platform === "linux" && spawnSync("bwrap", ["--version"]).status !== 0;

/** Runs them all in one sandboxed command, and gives those that worked. */
async function thatWork(caller: Caller, commands: string[]): Promise<string[]> {
  const command = commands.map((line, index) => `(${line}) >/dev/null 2>&1 && echo ${index};`).join(" ");
  const printed = (await caller.text(execTool, { command: `${command} true` })).split("\n");
  return commands.filter((_, index) => printed.includes(String(index)));
}

describe("a sandboxed command", () => {
  beforeEach(({ skip }) => skip(lacksBubblewrap && process.env.CI !== "true", "bubblewrap is not installed"));

  test("passes the doctor's trial, with neither socat nor ripgrep", async () => {
    const { settings, workspace } = createSite();
    for (const program of ["bwrap", "nsenter"]) {
      const found = findOnPath(program, settings);
      if (found) symlinkSync(found, join(workspace, program));
    }
    expect(await sandboxProblem({ ...settings, variables: { PATH: workspace } })).toBeUndefined();
  });

  test("has its workspace, and not the bot's files, other workspaces or the network", async () => {
    const config = { agents: { list: [{ id: "main" }, { id: "other", workspace: "other" }] } };
    const site = createSite({ workspace: "data/workspaces/main", config });
    put(site.home, { "other/file": "theirs", "data/workspaces/third/file": "theirs", plain: "not its own" });
    const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const connect = `: </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
    expect(await thatWork(createCaller(site), [connect])).toEqual([connect]);

    const allowed = ['echo "it\'s" > mine', "mktemp", "touch ~/own /tmp/x.log /var/tmp/x"];
    const denied = [
      ...[".env", "bobbin.json5", "data/bobbin.db", "other/file", "data/workspaces/third/file", "plain"].map(
        (file) => `grep . ${site.home}/${file}`,
      ),
      `env | grep ${TOKEN}`,
      `grep . /proc/${process.pid}/environ`,
      `touch ${site.home}/outside`,
      "touch /usr/outside",
      connect,
    ];
    expect(await thatWork(createCaller(site, { sandboxed: true }), [...allowed, ...denied])).toEqual(allowed);
    expect(textOf(site.workspace, "mine")).toBe("it's\n");
  });

  test("cannot change the bot's files or git's settings inside its workspace, but can commit", async () => {
    const site = createSite({ workspace: "." });
    createRepository(join(site.home, "nested"));
    createRepository(site.home, { ".gitignore": ".env\nbobbin.json5\ndata\nnested\n" });
    rmSync(site.settings.configFile);
    // These reach only the session's private copy of git's folder.
    const settings = [
      "git config a.b c",
      "git -C nested config a.b c",
      "touch .git/hooks/pre-commit",
      "echo . > .git/commondir",
    ];
    const allowed = ["touch new && git add -A && git commit -m New", ...settings];
    const denied = [
      ...["grep . .env", "rm .env", "grep . data/bobbin.db", "mv data moved", "mv .git moved", "mv nested moved"],
    ];
    const caller = createCaller(site, { sandboxed: true });
    expect(
      await thatWork(caller, [...denied, ...allowed, "echo x | tee .env bobbin.json5 data/bobbin.db; false"]),
    ).toEqual(allowed);
    expect([".env", "bobbin.json5", "data/bobbin.db"].map((file) => textOf(site.home, file))).toEqual([
      `DISCORD_TOKEN=${TOKEN}\n`,
      "",
      "the database",
    ]);
    expect(["commondir", "hooks/pre-commit"].filter((name) => existsSync(join(site.home, ".git", name)))).toEqual([]);
    for (const folder of [".", "nested"]) expect(git(join(site.home, folder), "config", "--list")).not.toContain("a.b");
    expect(git(site.home, "status", "--porcelain")).toBe("");
  });

  test("commits in its worktree, and leaves the checkout alone", async () => {
    const site = createSite();
    createRepository(site.workspace, { "sub/a.txt": "one\n" });
    const { worktree, cwd } = await planWorktree(site.settings, join(site.workspace, "sub"), "1", "fix");
    await createWorktree(site.settings, worktree);
    const allowed = ["echo two > ../b.txt && git add -A && git commit -m Sandboxed", "git config a.b c"];
    const redirect = 'echo x > "$(git rev-parse --git-dir)/commondir"; false';
    const denied = [
      "echo x > ../.git",
      "git update-ref refs/heads/main HEAD",
      `touch ${site.workspace}/.git/hooks/pre-commit`,
      `grep . ${site.workspace}/sub/a.txt`,
    ];
    const caller = createCaller(site, { sandboxed: true, workspace: cwd }, { worktree });
    expect(await thatWork(caller, [...allowed, ...denied, redirect])).toEqual(allowed);
    expect(git(worktree.path, "status", "--porcelain")).toBe("");
    expect(git(site.workspace, "log", "--format=%s", "main..bobbin/fix")).toBe("Sandboxed");
    expect(git(site.workspace, "config", "--list")).not.toContain("a.b");
  });

  test("reports its exit code", async () => {
    const site = createSite();
    const output = await createCaller(site, { sandboxed: true }).call(execTool, { command: "echo no >&2; exit 3" });
    expect(output).toEqual({ text: "no\n[exit code 3]", failed: true });
  });
});

test.runIf(process.platform === "linux").each([
  ["missing", "apt install bubblewrap"],
  ["broken", "user namespaces"],
])("with bubblewrap %s, the command does not run", async (state, fix) => {
  const site = createSite();
  put(site.home, { "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n" });
  chmodSync(join(site.home, "bin/bwrap"), 0o755);
  site.settings.variables.PATH = state === "broken" ? `${site.home}/bin:${process.env.PATH}` : site.workspace;
  await expect(createCaller(site, { sandboxed: true }).call(execTool, { command: ": > ran" })).rejects.toThrow(
    "did not run",
  );
  expect(existsSync(join(site.workspace, "ran"))).toBe(false);
  expect(await sandboxProblem(site.settings)).toContain(fix);
});

test.each([
  [{ ".dockerenv": "" }, "--security-opt seccomp=unconfined"],
  [{ "proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" }, /sudo cp '.*\/deploy\/bwrap.apparmor' /],
  [{ "proc/sys/kernel/unprivileged_userns_clone": "0\n" }, "sysctl -w kernel.unprivileged_userns_clone=1"],
  [{ "proc/sys/user/max_user_namespaces": "0\n" }, "sysctl -w user.max_user_namespaces="],
])("a machine with %j is given its own fix", (files, fix) => {
  const { workspace } = createSite();
  put(workspace, files);
  expect(explainFailure("bwrap: Permission denied", workspace)).toMatch(fix);
});
