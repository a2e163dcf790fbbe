import { createHash, type Hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat, readdir, readlink, realpath } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Project } from "../../domain/project.ts";
import type { Session } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { unlessMissing } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { commandRulesOf } from "../projects/project-command.ts";

/** A commit to check, and the session whose rules the commands run under. */
export interface CheckSubject {
  session: Session;
  project: Project;
  repository: string;
  commit: string;
}

/** Digests of what a check in a clean checkout depends on. Neither holds the time at which the commit was made. */
export interface CheckInputs {
  /** The tree and its parents, the commands, the `copy` files and the sandbox's settings. */
  key: string;
  /** The commit's message, its people and whether it is signed, which matter only to commands that read them. */
  description: string;
}

export async function inputsOf(host: HostContext, subject: CheckSubject): Promise<CheckInputs> {
  const { session, project, repository, commit } = subject;
  const { settings, processes } = host;
  const git = await Git.open(settings, repository);
  const [object, copied, rules, allowedHosts] = await Promise.all([
    git.run(["cat-file", "commit", commit]),
    digestOfCopies(repository, project.copy),
    commandRulesOf(host, session, project),
    processes.sandbox.hostsAllowedFor(session),
  ]);
  const [head = "", ...message] = object.split("\n\n");
  // A signature goes on in lines that start with a space.
  const headers = head.split("\n").filter((line) => !line.startsWith(" "));
  const content = headers.filter((line) => /^(tree|parent) /.test(line));
  const people = headers.filter((line) => !content.includes(line)).map((line) => line.replace(/ \d+ [+-]\d{4}$/, ""));
  const commands = [project.setup, project.check, settings.variables.PATH];
  const sandbox = [rules, session.confinement, allowedHosts.toSorted()];
  return {
    key: idFrom(JSON.stringify([content, commands, copied, sandbox])),
    description: idFrom(...people, ...message),
  };
}

/** Reads them as `copyFiles` does: a link is followed only where `copy` names it. */
async function digestOfCopies(repository: string, names: string[]): Promise<string> {
  const hash = createHash("sha256");
  for (const name of names) {
    const path = join(repository, name);
    await addToDigest(hash, name, (await unlessMissing(realpath(path))) ?? path);
  }
  return hash.digest("hex");
}

async function addToDigest(hash: Hash, name: string, path: string): Promise<void> {
  const stats = await unlessMissing(lstat(path));
  hash.update(`${name}\0${stats?.mode}\0${stats?.isFile() ? stats.size : ""}\0`);
  if (stats?.isFile()) for await (const chunk of createReadStream(path)) hash.update(chunk);
  else if (stats?.isSymbolicLink()) hash.update(`${await readlink(path)}\0`);
  else if (stats?.isDirectory())
    for (const entry of (await readdir(path)).sort()) await addToDigest(hash, `${name}/${entry}`, join(path, entry));
}
