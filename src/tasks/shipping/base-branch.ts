import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { Git } from "../../workspace/git/git.ts";
import { pushLfsObjects, requireLfsObjects } from "../../workspace/git/lfs.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";

const moved = (branch: string): Refusal => new Refusal(`${quote(branch)} has moved meanwhile. Ship again.`);

interface PushTarget {
  remote: string;
  branch: string;
  /** Where the branch was when the commit was tested. Unset: there was no such branch. */
  tip: string | undefined;
}

/** Fails if the branch has moved at all. A plain push would also succeed after a rewind, and undo that. */
export async function pushCommit(git: Git, { remote, branch, tip }: PushTarget, commit: string): Promise<void> {
  if (tip && !(await isReachable(git, tip, [commit]))) throw new Error("A push would have rewritten history.");
  await pushLfsObjects(git, remote, commit);
  const options = [
    "--porcelain",
    "--no-follow-tags",
    "--recurse-submodules=no",
    `--force-with-lease=refs/heads/${branch}:${tip ?? ""}`,
  ];
  const pushing = ["push", ...options, "--", remote, `${commit}:refs/heads/${branch}`];
  const { code, stdout, stderr } = await git.attempt(pushing);
  if (code === 0) return;
  const verdict = /^!\t[^\t]*\t(.*)/m.exec(stdout)?.[1];
  if (!verdict)
    throw new Refusal(
      `The push failed: ${quote(stderr)}. Check that Bobbin's git login can reach and write to the remote.`,
    );
  if (verdict.includes("stale info")) throw moved(branch);
  const said = [...stderr.matchAll(/^remote: (.*)/gm)].map(([, line]) => line).join(" ");
  // GH013 is a ruleset's refusal.
  const fix = /protect|GH013/i.test(said + verdict)
    ? "Use Open PR, which needs the project's `forge`, or let Bobbin's git login push to that protected branch."
    : "Mend that, and ship again.";
  throw new Refusal(`The remote refused the push to ${quote(branch)}: ${quote(said.trim() || verdict)}. ${fix}`);
}

/** For a project with no remote. Where the branch is checked out its files follow, unless somebody's work is in the way. */
export async function advanceBranch(
  settings: Settings,
  git: Git,
  { branch, base }: { branch: string; base: string },
  commit: string,
): Promise<void> {
  await requireLfsObjects(git, base, commit);
  const ref = `refs/heads/${branch}`;
  if ((await git.commitOf(ref)) !== base) throw moved(branch);
  const checkout = await git.run(["for-each-ref", "--format=%(worktreepath)", ref]);
  if (!checkout) return void (await git.run(["update-ref", "-m", "bobbin: merge", ref, commit, base]));
  const merging = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit];
  const { code, stderr } = await (await Git.open(settings, checkout)).attempt(merging);
  if (code === 0) return;
  const inTheWay = [...stderr.matchAll(/^\t(.*)/gm)].map(([, path]) => path).join(", ");
  throw new Refusal(
    inTheWay
      ? `${quote(checkout)} has uncommitted work in ${quote(inTheWay)}. Commit or stash it there, and merge again.`
      : `Git could not move ${quote(branch)} in ${quote(checkout)}: ${quote(stderr)}. Mend that, and merge again.`,
  );
}
