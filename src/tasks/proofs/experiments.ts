import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { standsOnTask } from "../../domain/chain.ts";
import type { Project } from "../../domain/project.ts";
import type { Question } from "../../domain/proof.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { checkBase } from "../checks/base-check.ts";
import { type CleanCheck, checkInCleanCheckout } from "../checks/clean-check.ts";
import type { TaskHost } from "../context.ts";
import { proposedMessage, withTrailer } from "../shipping/commit-message.ts";
import type { Experiment } from "./findings.ts";
import { surveyTask } from "./refresh.ts";
import { treeWith } from "./trees.ts";

export interface Subject {
  task: Task;
  session: Session;
  project: CleanCheck["project"];
  signal: AbortSignal;
}

/** Jobs run one at a time, so a project's tasks share it. */
export const proofCheckoutOf = ({ worker }: TaskHost, { id }: Project): string =>
  `proof-${idFrom(worker, id).slice(0, 12)}`;

export async function experimentFor(host: TaskHost, subject: Subject, question: Question): Promise<Experiment> {
  const { task, session, project, signal } = subject;
  const { repository } = task.worktree;
  const git = await Git.open(host.settings, repository, {}, signal);
  const { tests, tooling, originals, hasLostTests } = await surveyTask(host, task, project);
  const message = withTrailer(host.settings, session, task, proposedMessage(session, task));
  const common = { session, project, repository, signal, name: proofCheckoutOf(host, project), isBackground: true };
  const check = async (tree: string, retriesFailure: boolean): ReturnType<Experiment["mix"]> =>
    checkInCleanCheckout(host, { ...common, commit: await commitTree(git, tree, task.from, message), retriesFailure });

  // The card's pass may have leant on a file that git ignores, which no mix has.
  const change = { run: () => check(task.tree, false), otherwise: "The change itself fails in a fresh checkout." };
  if (question === "withoutEdits") {
    if (hasLostTests) throw new Refusal("The tests in a deleted source file cannot run without it.");
    const mix = await treeWith(git, task.tree, originals);
    return { mix: (isAgain) => check(mix, isAgain), controls: [change] };
  }
  const mix = await treeWith(git, task.from, [...tooling, ...tests]);
  // The base's result is shared by the project's tasks, so no agent's code may have a part in it.
  const base = standsOnTask(task)
    ? { run: () => check(task.from, true), otherwise: "The task that it stands on fails in a fresh checkout." }
    : {
        run: () => checkBase(host, { ...common, commit: task.from }),
        otherwise: "The check already fails on the base.",
      };
  const tooledBase = {
    run: async () => check(await treeWith(git, task.from, tooling), false),
    otherwise: "The base already fails with this change's dependencies and config.",
  };
  return { mix: (isAgain) => check(mix, isAgain), controls: [tooling.length > 0 ? tooledBase : base, change] };
}
