import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { PullRequest } from "../../domain/pull-request.ts";
import type { TaskHost } from "../context.ts";
import type { Forge, Pull } from "../forges/forge.ts";
import type { Base } from "../projects/repository.ts";
import { networkGit } from "../projects/repository.ts";
import { branchPatternOf } from "./branch.ts";
import { updatePull } from "./records.ts";

// A record from a backup does not know what was pushed or answered after it.

/** Drops what the record was about to do, once for each restore. Following goes on. */
export async function dropIntentsIfRestored(host: TaskHost, { id, knownRestore }: PullRequest): Promise<void> {
  const restoredAt = await host.store.restoring.lastRestoreAt();
  if (restoredAt === knownRestore) return;
  await updatePull(host, id, () => ({
    ...{ knownRestore: restoredAt, isBehind: true },
    ...{ due: [], incoming: undefined, fixTurns: [] },
  }));
}

/** A pull request that the change got after the backup, if that is still open. */
export async function findForgotten(
  host: TaskHost,
  forge: Forge,
  project: Project,
  changeId: string,
  base: Required<Base>,
): Promise<(Pull & { branch: string }) | undefined> {
  const git = await networkGit(host, project);
  const { code, stdout, stderr } = await git.attempt(["ls-remote", "--", base.remote, branchPatternOf(changeId)]);
  if (code !== 0) throw new Refusal(`Bobbin could not list the branches: ${quote(stderr, 200)}. Try again.`);
  for (const [branch] of stdout.matchAll(/(?<=\trefs\/heads\/).*/g)) {
    const found = await forge.findPull(branch, base.branch);
    if (found?.state === "open") return { ...found, branch };
  }
  return undefined;
}
