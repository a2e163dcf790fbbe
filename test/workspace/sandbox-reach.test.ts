import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { readTool } from "../../src/tools/builtin/read.ts";
import { runProgram } from "../../src/workspace/programs/run-program.ts";
import { createCaller } from "../tools/fixture.ts";
import { createSite, put, textOf } from "./fixture.ts";

const lacks = (program: string) => spawnSync("which", [program]).status !== 0 && !process.env.CI;

function siteWith(sandbox: object, workspace = "project") {
  const site = createSite({ workspace, config: { agents: { defaults: { workspace, sandbox } } } });
  const caller = createCaller(site, { sandboxed: true });
  return { ...site, caller, run: (command: string) => caller.text(execTool, { command }) };
}

async function serve(text: string): Promise<string> {
  const server = createServer((_, response) => response.end(text)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each([
  [{ network: ["https://example.com/x"] }, "no https://"],
  [{ network: ["localhost"] }, "needs a port"],
  [{ network: ["example.com:99999"] }, "must be a host"],
  [{ network: ["*"] }, "must be a host"],
  [{ network: "registries" }, "list of hosts"],
  [{ hide: ["*.pem"] }, "patterns"],
  [{ write: "out" }, "list of paths"],
])("the config refuses %j", (sandbox, cause) => {
  expect(() => siteWith(sandbox)).toThrow(cause);
});

describe.skipIf(process.platform !== "linux" || lacks("bwrap"))("a confined session", () => {
  test("reads no login and nothing hidden, by command or by tool, unless it is opened", async () => {
    const { home, run, caller } = siteWith({ hide: ["private"], read: [".ssh/known_hosts", "private/open"] }, ".");
    const hidden = [".ssh/id_ed25519", ".aws/credentials", ".npmrc", ".config/gh/hosts.yml", "private/a"];
    const open = [".ssh/known_hosts", "private/open/a", "plain"];
    put(home, Object.fromEntries([...hidden, ...open].map((name) => [name, `${name}\n`])));
    symlinkSync(".ssh/id_ed25519", join(home, "link"));
    expect(await run(`cat link ${[...hidden, ...open].join(" ")} 2>/dev/null; true`)).toBe(open.join("\n"));
    for (const path of [...hidden, "link"]) await expect(caller.call(readTool, { path })).rejects.toThrow("hidden");
    for (const path of open) expect(await caller.text(readTool, { path })).toContain(path);
  });

  test("cannot turn an opened path into a link to a hidden one", async () => {
    const { home, run } = siteWith({ write: ["project/out"] });
    put(home, { ".ssh/key": "dummy" });
    await run("ln -s ../.ssh out");
    expect(await run("cat out/key")).toContain("No such file");
  });

  test("writes sandbox.write and its own folders, which no other session sees", async () => {
    const site = siteWith({ write: ["shared"] });
    put(site.home, { "shared/a": "", ".npmrc": "dummy=1" });
    await site.run("echo new > ~/shared/a; echo mine | tee /tmp/a > ~/a");
    expect([textOf(site.home, "shared/a"), await site.run('cat "$TMPDIR/a" ~/a')]).toEqual(["new\n", "mine\nmine"]);
    expect(await site.run("npm cache verify")).toContain("Cache verified");
    const other = createCaller(site, { sandboxed: true }, { key: "other" });
    const made = join(await site.run("echo ~"), "a");
    expect(await other.text(execTool, { command: `cat /tmp/a ~/a ${made}` })).not.toContain("mine");
    expect(existsSync(made)).toBe(true);
    await site.processes.sandbox.prune(Date.now() + 1000);
    expect(existsSync(made)).toBe(false);
  });

  test("is pruned while it is forgotten, and a command that starts meanwhile finds a whole HOME", async () => {
    const site = siteWith({});
    const { sandbox } = site.processes;
    const owners = ["a", "b", "c"];
    for (const owner of owners) put(await sandbox.folderOf(owner), { "home/file": "" });
    await Promise.all([sandbox.prune(Date.now() + 1000), ...owners.map((owner) => sandbox.forget(owner))]);

    const home = await site.run("cd; touch $(seq 300); pwd");
    const pruned = sandbox.prune(Date.now() + 1000);
    await vi.waitUntil(() => !existsSync(join(home, "1")), { interval: 1, timeout: 30_000 });
    expect(await site.run("cd; echo new > file; ls")).toBe("file");
    await pruned;
    expect(textOf(home, "file")).toBe("new\n");
  });

  test("gets its words, input and output untouched", async () => {
    const { settings, processes, workspace, caller } = siteWith({});
    const program = { command: "sh", args: ["-c", 'printf "%s|" "$@"; cat', "sh", "it's $(x)", ""], cwd: workspace };
    const { spec } = await processes.sandbox.confine(program, {
      owner: "a",
      workspace,
      rules: caller.context.agent.sandbox,
    });
    expect(await runProgram(settings, spec, { input: "in" })).toMatchObject({ stdout: "it's $(x)||in", stderr: "" });
  });

  test.skipIf(lacks("curl"))("reaches only its own hosts, and its thread hears once of another", async () => {
    const [listed, other] = [await serve("listed"), await serve("other")];
    const site = siteWith({ network: [" Registries ", listed] });
    const both = (host: string) =>
      `curl -sf http://${host}; curl -sf --noproxy '' http://${host}; curl -sfp --noproxy '' http://${host};`;
    expect(await site.run(`${both(listed)} ${both(other)} true`)).toBe("listed".repeat(3));
    await site.run(both(other));
    expect(site.caller.notices).toEqual([expect.stringContaining(`refused \`${other}\``)]);

    const confinement = {
      owner: "b",
      workspace: site.workspace,
      rules: { ...site.caller.context.agent.sandbox, network: [] },
      hosts: [other],
    };
    const { spec } = await site.processes.sandbox.confineShell(both(listed) + both(other), site.workspace, confinement);
    expect((await runProgram(site.settings, spec)).stdout).toBe("other".repeat(3));
  });

  test("is not given the password of the operator's proxy", async () => {
    const { settings, run } = siteWith({});
    settings.variables.HTTPS_PROXY = `http://me:dummy-word@${await serve("proxy")}`;
    const environments = await run(
      "cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep ^HTTPS_PROXY | sort -u",
    );
    expect(environments).toBe("HTTPS_PROXY=http://127.0.0.1:3128");
  });
});
