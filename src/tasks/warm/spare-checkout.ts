import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import { channelKey } from "../../domain/session-keys.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { exists, removeOwnFolder, unlessMissing } from "../../workspace/files/files.ts";
import { worktreesFolder } from "../../workspace/files/paths.ts";
import { BRANCH_FOLDER } from "../../workspace/git/branch-names.ts";
import { lastChangeOf } from "../../workspace/git/unversioned-files.ts";
import { removeWorktreeAndBranch } from "../../workspace/git/worktrees.ts";
import { CAN_MOVE_HOME } from "../../workspace/sandbox/seeds.ts";
import { commandRulesOf } from "../projects/project-command.ts";
import type { Spare } from "./records.ts";

/** Whose HOME it has until a task takes it. */
export const ownerOfSpare = ({ name }: Spare): string => `spare-${name}`;

/** Its branch is never made: a spare's HEAD is detached. */
export function worktreeOfSpare(settings: Settings, spare: Spare): Worktree {
  const { name, repository, commit } = spare;
  const branch = `${BRANCH_FOLDER}/${ownerOfSpare(spare)}`;
  return { path: join(worktreesFolder(settings), name), repository, branch, base: commit };
}

/** Stands in for the next task, so that the set-up runs under the same rules. It is never stored. */
export function standInFor({ worker, clock }: HostContext, project: Project, agentId: string): Session {
  const blank = { depth: 1, lineage: [], firstEntry: 0, usage: NO_USAGE, treeUsd: 0, startedBy: "" };
  const key = channelKey(agentId, `spare-${idFrom(project.id)}`);
  const origin = { channelId: project.channels[0] ?? "" };
  return { ...blank, key, worker, agentId, origin, createdAt: clock.now(), project: project.id };
}

/** Stands for all that the session's first set-up would depend on. Undefined where no spare can serve it. */
export async function versionFor(
  host: HostContext,
  project: Project,
  session: Session,
  { repository, base }: Pick<Worktree, "repository" | "base">,
): Promise<string | undefined> {
  const { isConfined, rules, hosts } = await commandRulesOf(host, session, project);
  if (!project.setup || (isConfined && !CAN_MOVE_HOME)) return undefined;
  const copied = await Promise.all(
    project.copy.map(async (name) => {
      const source = await unlessMissing(realpath(join(repository, name)));
      return [name, source, source && (await lastChangeOf(source))];
    }),
  );
  return idFrom(JSON.stringify([repository, base, project.setup, copied, isConfined && [rules, hosts]]));
}

export async function removeSpareCheckout({ settings, processes }: HostContext, spare: Spare): Promise<void> {
  const worktree = worktreeOfSpare(settings, spare);
  await processes.sandbox.forget(ownerOfSpare(spare));
  if (await exists(spare.repository)) await removeWorktreeAndBranch(settings, worktree);
  else await removeOwnFolder(worktree.path);
}
