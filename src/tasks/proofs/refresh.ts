import { idFrom } from "../../base/ids.ts";
import type { Project } from "../../domain/project.ts";
import type { Finding, Proof } from "../../domain/proof.ts";
import type { Task } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { inverseOn } from "../reverts/inverse.ts";
import type { Survey } from "./survey.ts";

export const versionOf = ({ from, tree }: Task, { setup, check, tests, proof = true }: Project): string =>
  idFrom(JSON.stringify([from, tree, setup, check, tests, proof]));

export async function surveyTask({ settings }: TaskHost, task: Task, project: Project): Promise<Survey> {
  const { surveyOf } = await import("./survey.ts");
  const git = await Git.open(settings, task.worktree.repository);
  const given = task.revert && (await inverseOn(git, task.revert, task.from)).tree;
  return surveyOf(git, project, task.from, task.tree, given);
}

/**
 * Stores which questions the task's files raise, unless that is known. It runs no check. Whatever acts on a task's
 * warnings calls this first.
 */
export async function refreshProof(host: TaskHost, task: Task): Promise<Task> {
  const project = task.size.files > 0 ? await findProject(host, task.project) : undefined;
  const version = project && versionOf(task, project);
  if (!project || !version || task.proof?.version === version) return task;

  const { hasCode, hasNewTests, hasLostTests, tests, edits } = await surveyTask(host, task, project);
  const open: Finding = { state: project.check && project.proof !== false ? "pending" : "skipped" };
  const proof: Proof = {
    ...{ version, from: task.from, tree: task.tree, isCodeAlone: hasCode && tests.length === 0 && !hasLostTests },
    ...(hasCode && hasNewTests && { withoutFix: open }),
    ...(edits && { edits, withoutEdits: open }),
  };
  return host.tasks.decide(task.id, (latest) => {
    const isNews = versionOf(latest, project) === version && latest.proof?.version !== version;
    return isNews ? [{ type: "surveyed", proof }] : [];
  });
}
