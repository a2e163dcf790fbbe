import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Real git, with none of this machine's settings. */
export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function commitFiles(folder, files, message = "Change") {
  writeFiles(folder, files);
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", message);
  return git(folder, "rev-parse", "HEAD");
}

/** A checkout on `main` in `folder`, and unless `hasRemote` is false a bare remote that it has pushed to. */
export function makeRepository(folder, { name = "shop", files = { "cart.txt": "total\n" }, hasRemote = true } = {}) {
  const [checkout, remote] = [join(folder, name), join(folder, `${name}.git`)];
  git(folder, "init", "-qb", "main", checkout);
  commitFiles(checkout, files, "Begin");
  if (hasRemote) {
    git(folder, "clone", "-q", "--bare", checkout, remote);
    git(checkout, "remote", "add", "origin", remote);
  }
  return {
    checkout,
    remote,
    /** Commits to the remote's `main` from another clone, as a colleague would. */
    pushElsewhere(changed, message) {
      const other = join(folder, `${name}-${crypto.randomUUID()}`);
      git(folder, "clone", "-q", remote, other);
      const commit = commitFiles(other, changed, message);
      git(other, "push", "-q", "origin", "main");
      return commit;
    },
  };
}
