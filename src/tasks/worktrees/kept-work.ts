import { cp, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { DAY } from "../../base/clock.ts";
import { idFrom } from "../../base/ids.ts";
import { count, quote } from "../../base/text.ts";
import { KEPT_DAYS } from "../../domain/kept-work.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { exists, removeOwnFolder } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { unversionedWorkIn } from "../../workspace/git/unversioned-files.ts";

/** Keeps trees on a ref of their own, newest last, and tells the thread. Harmless when repeated. */
export async function keepUndoneTrees(host: HostContext, session: Session, git: Git, trees: string[]): Promise<void> {
  const { worktree } = session;
  if (!worktree || trees.length === 0) return;
  const id = idFrom(worktree.path, ...trees);
  const ref = `refs/bobbin-undone/${basename(worktree.path)}-${id.slice(0, 6)}`;
  const until = host.clock.now() + KEPT_DAYS * DAY;
  await host.store.keptWork.save({ id, worker: host.worker, until, repository: worktree.repository, ref });
  let commit: string | undefined;
  for (const tree of trees) commit = await commitTree(git, tree, commit, `Undone in ${worktree.branch}\n`);
  await git.run(["update-ref", ref, commit ?? ""]);
  await tell(host, session, id, `The undone work is kept until ${dateOf(until)}, as ${quote(ref)} in the repository.`);
}

interface KeptFiles {
  worktree: Worktree;
  /** Files and folders, from the worktree's top. */
  paths: string[];
  /** `move` is for a worktree that is about to go. */
  how: "copy" | "move";
  /** What would have happened to them. */
  because: string;
}

/** Keeps files that git does not have, and tells the thread. They may hold secrets, so they stay out of the repository. */
export async function keepFiles(host: HostContext, session: Session, kept: KeptFiles): Promise<void> {
  const { worktree, paths, how, because } = kept;
  const [first, ...more] = paths;
  if (first === undefined) return;
  const now = host.clock.now();
  const id = idFrom(worktree.path, now, ...paths);
  const folder = join(host.settings.dataDir, "kept", `${basename(worktree.path)}-${id.slice(0, 6)}`);
  const until = now + KEPT_DAYS * DAY;
  await host.store.keptWork.save({ id, worker: host.worker, until, folder });
  for (const path of paths) {
    const [source, target] = [join(worktree.path, path), join(folder, path)];
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await (how === "move" ? rename(source, target) : cp(source, target, { recursive: true, verbatimSymlinks: true }));
  }
  const names = quote(first, 60) + (more.length > 0 ? ` and ${count(more.length, "other path")}` : "");
  await tell(
    host,
    session,
    id,
    `${because}, so ${names} ${more.length > 0 ? "are" : "is"} kept until ${dateOf(until)}, in ${quote(folder, 200)}.`,
  );
}

/** Call it before a worktree is removed. What `setup` made simply goes. */
export async function keepUnversionedWork(host: HostContext, session: Session, worktree: Worktree): Promise<void> {
  const paths = await unversionedWorkIn(host.settings, worktree);
  await keepFiles(host, session, { worktree, paths, how: "move", because: "The worktree is being removed" });
}

export async function removeExpiredWork({ settings, store, clock, worker }: HostContext): Promise<void> {
  for (const kept of await store.keptWork.list()) {
    if (kept.worker !== worker || kept.until > clock.now()) continue;
    if ("folder" in kept) await removeOwnFolder(kept.folder);
    else if (await exists(kept.repository))
      await (await Git.open(settings, kept.repository)).run(["update-ref", "-d", kept.ref]);
    await store.keptWork.remove(kept.id);
  }
}

const dateOf = (time: number): string => `<t:${Math.ceil(time / 1000)}:D>`;

/** By now its thread may be unbound. */
async function tell(
  { store, sessions, poster }: HostContext,
  session: Session,
  id: string,
  text: string,
): Promise<void> {
  const nearest = await sessions.nearestPlaceOf(session);
  const channelId = (await store.bindings.lastThreadOf(session.key)) ?? nearest.channelId;
  const place = channelId === nearest.channelId ? nearest : { ...nearest, channelId, parentId: nearest.channelId };
  await poster.post(`kept/${id}`, place, { kind: "notice", text: `📦 ${text}` });
}
