import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { Installations } from "../../src/workspace/sandbox/installations.ts";
import { baseRules } from "../../src/workspace/sandbox/sandbox-rules.ts";
import { seatbeltLine } from "../../src/workspace/sandbox/seatbelt.ts";
import { createCaller } from "../tools/fixture.ts";
import { createSite, put, type Site } from "./fixture.ts";

/** Made anew, since the sandbox rightly sees `node_modules`, where a compiled copy of this file is kept. */
const MARK = `mark-${crypto.randomUUID()}`;

function shellOf(site: Site, key = "one") {
  const caller = createCaller(site, { sandboxed: true }, { key });
  return (command: string, background = false) => caller.text(execTool, { command, background });
}

function putPrograms(folder: string, programs: Record<string, string>): void {
  for (const [name, script] of Object.entries(programs)) {
    put(folder, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(folder, name), 0o755);
  }
}

async function listenAt(path: string): Promise<void> {
  const server = createServer((socket) => socket.end(MARK)).listen(path);
  onTestFinished(() => void server.close());
  await once(server, "listening");
}

describe.runIf(process.platform === "linux")("a session's machine", () => {
  test("runs the operator's programs, and reaches no marked file or socket around it", async () => {
    const site = createSite({
      config: { agents: { defaults: { workspace: "project", sandbox: { hide: ["sdk/key"] } } } },
    });
    const { home, workspace, settings } = site;
    const elsewhere = realpathSync(mkdtempSync("/var/tmp/bobbin-test-"));
    onTestFinished(() => rmSync(elsewhere, { recursive: true }));
    const marked = [
      ...["notes.txt", ".bash_history", ".cargo/credentials.toml", ".local/share/app/state", "sdk/key"],
      ...["code/app/.git/config", "code/app/lib/secret.rb", "backups/bobbin.tar", "data/more", "go/src/private.go"],
    ];
    put(home, Object.fromEntries(marked.map((name) => [name, MARK])));
    put(elsewhere, { file: MARK });
    put(home, { ".rustup/version": "rust", "sdk/lib/version": "sdk", ".pyenv/versions/3": "python" });
    put(home, { "global/node_modules/dependency/version": "npm", ".local/share/uv/tool/lib/version": "uv" });
    putPrograms(home, {
      ".cargo/bin/rustup": "cat ~/.rustup/version",
      "sdk/bin/sdk": `cat ${home}/sdk/lib/version`,
      ".pyenv/shims/snake": `cat ${home}/.pyenv/versions/3`,
      "global/node_modules/tool/cli": `cat ${home}/global/node_modules/dependency/version`,
      ".local/share/uv/tool/bin/run": `cat ${home}/.local/share/uv/tool/lib/version`,
      "code/app/bin/rails": "printf rails",
      "go/bin/linter": "printf go",
    });
    mkdirSync(join(home, ".local/bin"));
    symlinkSync("../../global/node_modules/tool/cli", join(home, ".local/bin/npm-tool"));
    symlinkSync("../share/uv/tool/bin/run", join(home, ".local/bin/uv-tool"));
    symlinkSync("sdk", join(home, "current"));
    const folders = [".cargo/bin", "current/bin", ".pyenv/shims", ".local/bin", "code/app/bin", "go/bin", "."];
    settings.variables.PATH = [...folders.map((name) => join(home, name)), process.env.PATH].join(":");
    const sockets = [join(home, "agent.sock"), join(workspace, "db.sock"), join(home, "sdk/lib/s"), `\0${MARK}`];
    for (const socket of sockets) await listenAt(socket);
    const run = shellOf(site);

    expect(await run("for tool in rustup sdk snake npm-tool uv-tool rails linter; do $tool; echo; done")).toBe(
      "rust\nsdk\npython\nnpm\nuv\nrails\ngo",
    );
    expect(await run(`grep -Rls ${MARK} ${home} ${elsewhere} ~ /tmp; echo none`)).toBe("none");
    const connect = `for (const path of ${JSON.stringify(sockets)}) net.connect(path).on("error", () => console.log("refused")).pipe(process.stdout)`;
    expect(await run(`node -e '${connect}'`)).toBe(sockets.map(() => "refused").join("\n"));
  });

  test("hides Bobbin's own files inside an installation", async () => {
    const site = createSite({ workspace: "data/workspaces/main" });
    const installation = dirname(site.settings.envFile);
    putPrograms(installation, { "bin/tool": "echo ran", "lib/file": "" });
    Object.assign(site.settings.variables, {
      HOME: join(site.home, "..", "nobody"),
      PATH: `${installation}/bin:${process.env.PATH}`,
    });
    const files = ["lib/file", ".env", "bobbin.json5", "data/bobbin.db"];
    expect(await shellOf(site)(`tool; cd ${installation}; grep -ls . ${files.join(" ")}; true`)).toBe("ran\nlib/file");
  });

  test("has Unix sockets and one localhost, whose ports are its own", async () => {
    const site = createSite();
    const [one, two] = [shellOf(site), shellOf(site, "two")];
    const serve = (text: string) =>
      `node -e 'for (const at of ["/tmp/s", 5173]) http.createServer((_, response) => response.end("${text}")).listen(at)'`;
    await Promise.all([one(serve("one"), true), two(serve("two"), true)]);
    const ask = "until curl -s localhost:5173; do sleep 0.05; done; curl -s --unix-socket /tmp/s localhost";
    expect([await one(ask), await two(ask)]).toEqual(["oneone", "twotwo"]);
  });

  test("has the operator's registries, certificates and git identity, and none of their logins", async () => {
    const site = createSite({ env: { PIP_INDEX_URL: `https://me:${MARK}@pypi.example/simple`, NPM_TOKEN: MARK } });
    put(site.home, {
      "certs/own.pem": "certificate",
      ".gitconfig": `[user]\nname = A "B" C\nemail = a@example.com\n[commit]\ngpgsign = true\n[http]\nextraHeader = ${MARK}\n`,
      ".npmrc": `\uFEFFregistry = https://me:${MARK}@npm.example/\r\n//npm.example/:_authToken=${MARK}\r\n@team:registry=https://team.example/\r\ncafile=${site.home}/certs/own.pem\r\n`,
      ".cargo/config.toml": `[registries.own]\nindex = "sparse+https://crates.example/"\ntoken = "${MARK}"\n[env]\nKEY = "${MARK}"\n`,
      ".m2/settings.xml": `<settings><servers><server><password>${MARK}</password></server></servers><mirrors><mirror><url>https://maven.example</url></mirror></mirrors></settings>`,
    });
    const run = shellOf(site);
    const shown = await run(
      'npm config get registry; cat "$(npm config get cafile)" ~/.npmrc ~/.cargo/config.toml ~/.m2/settings.xml; env; git init -q && git commit -q --allow-empty -m New && git log',
    );
    const addresses = ["npm.example/\ncertificate", "team.example", "crates.example", "maven.example", "pypi.example"];
    for (const text of [...addresses, "A B C <a@example.com>"]) expect(shown).toContain(text);
    expect(shown).not.toContain(MARK);
    await run("git config --global user.name Mine");
    expect(await run("git config user.name")).toBe("Mine");
  });
});

test("on macOS, the profile hides the users' folders and lets a test listen", async () => {
  const { settings, workspace } = createSite();
  const rules = { ...baseRules(new Installations(settings).current()), allowWrite: [workspace] };
  const line = await seatbeltLine(settings, "true", rules, 3128);
  expect(line).toMatch(/\(deny file-read\*[^;]*\(subpath "\/Users"\)/);
  expect(line).toContain('(allow network-bind (local ip "*:*"))');
});
