import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";

export function findProgram(name) {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  return candidates.find(existsSync);
}

/**
 * The built `bobbin demo`, with none of this machine's keys or agents: it gets a home, a temp folder and a PATH of its
 * own. With `agent`, the scripted ACP agent is installed there under that name. `programs` are linked there too, and
 * `browser` is its Chromium.
 */
export function launchDemo({ args = [], env = {}, files = {}, agent, programs = [], browser } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-test-")));
  const [bin, temp] = [join(home, "bin"), join(home, "tmp")];
  for (const folder of [bin, temp]) mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  symlinkSync(process.execPath, join(bin, "node"));
  for (const path of ["bash", "ps", ...programs].map(findProgram).filter(Boolean))
    symlinkSync(path, join(bin, path.split("/").pop()));
  // A distribution's launcher is a script, which needs the usual tools.
  if (browser)
    writeFileSync(join(bin, "chromium"), `#!/bin/sh\nPATH=/usr/bin:/bin exec "${browser}" "$@"\n`, { mode: 0o755 });
  if (agent) {
    const script = `#!/bin/sh\nexec node "${resolve("test/support/scripted-agent.mjs")}"\n`;
    writeFileSync(join(bin, agent), script, { mode: 0o755 });
  }

  const child = spawn(process.execPath, [resolve("dist/bin/bobbin.js"), "demo", ...args], {
    cwd: home,
    env: { PATH: bin, HOME: home, TMPDIR: temp, ...env },
  });
  const demo = {
    home,
    temp,
    child,
    output: "",
    exitCode: once(child, "close").then(([code]) => code),
    async link() {
      const printed = () => /http:\S+#\S+/.exec(demo.output)?.[0];
      await vi.waitUntil(() => printed() || child.stderr.readableEnded, { timeout: 60_000 });
      if (!printed()) throw new Error(`The demo ended with no link:\n${demo.output}`);
      return new URL(printed());
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (data) => {
      demo.output += data;
    });
  }
  onTestFinished(async () => {
    child.kill();
    await demo.exitCode;
    rmSync(home, { recursive: true, force: true });
  });
  return demo;
}
