import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FILES_EACH = 100;

export function git(cwd: string, ...args: string[]): void {
  const config = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((entry) => ["-c", entry]);
  execFileSync("git", [...config, ...args], { cwd, stdio: "ignore" });
}

/** By default 20,000 files, packed as after a clone. It has no remote, so nothing is fetched. */
export function makeRepository(checkout: string, folders = 200): void {
  for (let folder = 0; folder < folders; folder++) {
    mkdirSync(join(checkout, `${folder}`), { recursive: true });
    for (let file = 0; file < FILES_EACH; file++)
      writeFileSync(join(checkout, `${folder}`, `${file}.txt`), `File ${folder}/${file}\n`.repeat(50));
  }
  git(checkout, "init", "--quiet");
  git(checkout, "add", "--all");
  git(checkout, "commit", "--quiet", "--message=Start");
  git(checkout, "gc", "--quiet");
}
