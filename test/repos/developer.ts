import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Repository } from "./repositories.ts";

const FROM_MACHINE = ["PATH", "LANG", "TMPDIR", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const GIT_CONFIG = `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
# The remotes are folders.
[protocol "file"]
allow = always
`;

function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Somebody with a HOME of their own, who uses the real tools outside any sandbox. */
export class Developer {
  readonly home: string;
  readonly env: Record<string, string | undefined>;

  constructor(home: string, registry = process.env.BOBBIN_REGISTRY) {
    this.home = home;
    this.env = { ...Object.fromEntries(FROM_MACHINE.map((name) => [name, process.env[name]])), HOME: home };
    writeFiles(home, { ".gitconfig": GIT_CONFIG, ".npmrc": `registry=${registry}\naudit=false\n` });
  }

  /** Runs a script that must pass, and gives its output. */
  async run(cwd: string, script: string): Promise<string> {
    const running = promisify(execFile)("sh", ["-ec", script], { cwd, env: this.env });
    running.child.stdin?.end();
    const { stdout } = await running.catch((cause) => {
      throw new Error(`${cause.message}${cause.stdout}`);
    });
    return stdout.trim();
  }

  /** Makes a checkout with one commit, and the bare remote that it has pushed to. */
  async create({ name, files, build }: Repository): Promise<{ checkout: string; remote: string }> {
    const [checkout, remote] = [join(this.home, "code", name), join(this.home, "remotes", `${name}.git`)];
    writeFiles(checkout, files);
    await this.run(checkout, `git init -q; git init -q --bare "${remote}"; git remote add origin "${remote}"`);
    await this.run(checkout, build);
    await this.run(checkout, "git add -A; git commit -q --no-verify -m Begin; git push -qu origin main");
    return { checkout, remote };
  }

  /** Clones the remote, and runs the repository's own commands there. Gives the clone. */
  async cloneAndVerify({ name, verify }: Repository, remote: string): Promise<string> {
    await this.run(this.home, `git lfs install --skip-repo; git clone -q --recurse-submodules "${remote}" ${name}`);
    await this.run(join(this.home, name), verify);
    return join(this.home, name);
  }
}
