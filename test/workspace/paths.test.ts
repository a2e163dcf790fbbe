import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replaceFile } from "../../src/workspace/files/files.ts";
import { confine, ensureWorkspace, resolveCwd } from "../../src/workspace/files/paths.ts";
import { createSite, put } from "./fixture.ts";

test("a path stays in the workspace, whatever links lie on its way", async () => {
  const site = createSite();
  const link = (name: string, target: string): void => symlinkSync(target, join(site.workspace, name));
  link("up", "..");
  link("dangling", "../not-yet");
  link("inner", "sub/not-yet");
  link("loop", "loop");
  for (const path of ["..", "../project-2/x", "up/x", "dangling", "dangling/x", "~/x", join(site.home, "x")]) {
    await expect(confine(site, path, "write"), path).rejects.toThrow("outside the workspace");
  }
  await expect(confine(site, "loop", "read")).rejects.toThrow("too many links");
  await expect(confine(site, "a\0b", "read")).rejects.toThrow("not a valid path");
  expect((await confine(site, "inner", "write")).relative).toBe("sub/not-yet");
  expect((await confine(site, "up/project/..x", "write")).relative).toBe("..x");
});

test("a workspace that holds the bot's files does not open them", async () => {
  const site = createSite({ workspace: "." });
  symlinkSync(".env", join(site.home, "alias"));
  for (const path of [".env", ".ENV", "alias", "bobbin.json5", "data", "data/bobbin.db-wal", "data/worktrees/x/a"]) {
    await expect(confine(site, path, "read"), path).rejects.toThrow("Bobbin's own");
  }
  await expect(confine(site, "app/.env", "write")).resolves.toBeDefined();
});

test("a workspace inside the data folder opens only itself", async () => {
  const site = createSite({ workspace: "data/workspaces/main" });
  await expect(confine(site, "a.txt", "write")).resolves.toBeDefined();
  await expect(confine(site, "../../bobbin.db", "read")).rejects.toThrow("outside");
});

test("git's own files can be read but not written", async () => {
  const site = createSite();
  put(site.workspace, { ".git/config": "" });
  symlinkSync(".git", join(site.workspace, "alias"));
  for (const path of [".git/config", ".GIT/hooks/pre-commit", "sub/.git", "alias/config"]) {
    await expect(confine(site, path, "write"), path).rejects.toThrow("git's own");
  }
  await expect(confine(site, ".git/config", "read")).resolves.toBeDefined();
  await expect(confine(site, ".gitignore", "write")).resolves.toBeDefined();
});

test("a configured workspace may be a link, but a session's subfolder may not become one that leaves it", async () => {
  const site = createSite();
  mkdirSync(join(site.home, "real"));
  rmSync(site.workspace, { recursive: true });
  symlinkSync("real", site.workspace);
  expect((await confine(site, "a", "write")).path).toBe(join(site.home, "real/a"));
  symlinkSync("..", join(site.workspace, "sub"));
  await expect(confine({ ...site, workspace: join(site.workspace, "sub") }, "a", "read")).rejects.toThrow("now a link");
});

test.runIf(process.platform === "linux")("a folder that becomes a link after the check is not followed", async () => {
  const site = createSite();
  const { path } = await confine(site, "sub/a.txt", "write");
  symlinkSync("..", join(site.workspace, "sub"));
  await expect(replaceFile(path, "text")).rejects.toThrow("moved");
  expect(existsSync(join(site.home, "a.txt"))).toBe(false);
});

test("resolveCwd takes a folder in a workspace, and says how to allow another", async () => {
  const { settings, home, workspace } = createSite();
  put(home, { "project/my app/a": "", "other/a": "" });
  symlinkSync("../other", join(workspace, "link"));
  for (const typed of [' "my app" ', `${workspace}/my app/`]) {
    expect(await resolveCwd(settings, typed, workspace)).toBe(join(workspace, "my app"));
  }
  await expect(resolveCwd(settings, "link", workspace)).rejects.toThrow(`workspace: "${home}/other"`);
  expect(await resolveCwd(settings, "link", workspace, join(home, "other"))).toBe(join(home, "other"));
  await expect(resolveCwd(settings, "absent", workspace)).rejects.toThrow("does not exist");
  await expect(resolveCwd(settings, "my app/a", workspace)).rejects.toThrow("is a file");
});

test("resolveCwd refuses the data folder inside a workspace", async () => {
  const { settings, home } = createSite({ workspace: "." });
  await expect(resolveCwd(settings, "data", home)).rejects.toThrow("Bobbin's own data");
});

test("ensureWorkspace creates a default workspace, and names the setting of a missing one", async () => {
  const { settings, home } = createSite({
    config: { agents: { list: [{ id: "main" }, { id: "b", workspace: "gone" }] } },
  });
  await ensureWorkspace(settings, join(home, "data/workspaces/main"));
  expect(existsSync(join(home, "data/workspaces/main"))).toBe(true);
  await expect(ensureWorkspace(settings, join(home, "gone"))).rejects.toThrow("agents.list.1.workspace");
});
