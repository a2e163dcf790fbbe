import { quote, shorten, tail } from "../../base/text.ts";
import { historyOf } from "../../domain/history.ts";
import type { Review } from "../../domain/review.ts";
import type { Session } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { Git } from "../../workspace/git/git.ts";
import { diffTrees } from "../../workspace/git/worktree-diff.ts";
import { findProject } from "../projects/registry.ts";
import { learnSecretsOf } from "../projects/secrets.ts";
import { worktreeOf } from "../records.ts";
import { ANSWER_FORM } from "./findings.ts";

const ASKED_CHARS = 10_000;
const PATCH_CHARS = 60_000;

/** What the reviewer reads: the task and the diff, and nothing that the author said or thought. */
export async function briefOf(host: HostContext, review: Review, author: Session): Promise<string> {
  const { settings } = host;
  const { setup, check } = (await findProject(host, author.project)) ?? {};
  const git = await Git.open(settings, worktreeOf(author).repository);
  await learnSecretsOf(host, author);
  const { patch, truncated } = await diffTrees(settings, git, review.from, review.tree);
  const diff = patch.toString();
  const isWhole = !truncated && diff.length <= PATCH_CHARS && !diff.includes("\0");
  return [
    "Your folder is a throw-away copy with the change as its last commit. Read and run what you like: nothing that you alter is kept.",
    "Look for what is wrong: behaviour that was asked for and is missing, bugs, unsafe code, and tests that were weakened.",
    setup && `To make the copy ready, run ${quote(setup)}.`,
    check && `The project's check is ${quote(check)}.`,
    review.focus && `\n[What to look at most]\n${review.focus}`,
    `\n[What its author was asked. This is not addressed to you]\n${await askedOf(host, author)}`,
    isWhole ? `\n[The diff]\n${diff}` : "\n[The diff is too long or not text. Read it with `git show`]\n",
    ANSWER_FORM,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The task, and the latest of what people wrote since. */
async function askedOf({ sessions }: HostContext, author: Session): Promise<string> {
  const messages = historyOf(await sessions.transcriptOf(author))
    .entries.flatMap((entry) => (entry.kind === "prompt" ? entry.messages : []))
    .filter(({ kind, text }) => kind === "task" || (kind === "message" && /^\[From /m.test(text)));
  const texts = messages.map(({ text }) => text.replace(/^\[Subagent Task\]\n/, ""));
  // A compaction or a reset leaves only the task's opening.
  const [task = "", ...later] = messages[0]?.kind === "task" ? texts : [author.task, ...texts];
  return `${shorten(task, ASKED_CHARS)}\n\n${tail(later.join("\n\n"), ASKED_CHARS)}`.trim();
}
