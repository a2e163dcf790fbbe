import type { Session, Worktree } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { filesInTheWay, unversionedWorkIn } from "../workspace/git/unversioned-files.ts";
import { moveFiles } from "../workspace/git/worktree-restore.ts";
import { keepFiles } from "./kept-work.ts";

/** Call it before a worktree is removed. What `setup` made simply goes. */
export async function keepUnversionedWork(host: HostContext, session: Session, worktree: Worktree): Promise<void> {
  const paths = await unversionedWorkIn(host.settings, worktree);
  await keepFiles(host, session, { worktree, paths, how: "move", because: "The worktree is being removed" });
}

/** `moveFiles`, which first keeps what it would overwrite for good. */
export async function moveFilesSafely(
  host: HostContext,
  session: Session,
  worktree: Worktree,
  { before, after }: { before: string; after: string },
): Promise<void> {
  const paths = await filesInTheWay(host.settings, worktree, before, after);
  await keepFiles(host, session, {
    worktree,
    paths,
    how: "copy",
    because: "That overwrites edits that git does not have",
  });
  await moveFiles(host.settings, worktree, before, after);
}
