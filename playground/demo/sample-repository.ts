import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../../src/base/errors.ts";
import { oneLine } from "../../src/base/text.ts";

/** Beside the checkout. Merges go there, so they never meet what an agent has edited in the checkout. */
const REMOTE = "../tally.git";

const STEPS = [
  ["-c", "init.defaultBranch=main", "init", "--template="],
  // In the repository's own config, so that an agent can commit there too.
  ["config", "user.name", "Bobbin demo"],
  ["config", "user.email", "demo@example.invalid"],
  ["add", "."],
  ["commit", "--message", "Split a bill in whole cents"],
  ["clone", "--bare", "--template=", ".", REMOTE],
  ["remote", "add", "origin", REMOTE],
];

/** Makes `folder` a repository with one commit and a remote. Gives the reason if it could not. */
export function commitSampleProject(folder: string): string | undefined {
  // With no HOME and no GIT_* variable, none of the person's hooks, signing or repositories is involved.
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  try {
    for (const args of STEPS) execFileSync("git", args, { cwd: folder, env, stdio: "pipe" });
    return undefined;
  } catch (error) {
    rmSync(join(folder, ".git"), { recursive: true, force: true });
    return codeOf(error) === "ENOENT" ? "not installed" : oneLine(messageOf(error), 200);
  }
}
