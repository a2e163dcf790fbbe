import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { checkOf } from "../../domain/change.ts";
import type { Task } from "../../domain/task.ts";
import { findChromium } from "../../workspace/browser/chromium.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { msUntilQuiet } from "../quiet.ts";
import type { ComparedPage } from "./compare.ts";
import { savePictures } from "./pictures.ts";
import type { PreviewJob } from "./take.ts";

const jobKeyOf = (taskId: string): string => `preview/${taskId}`;

export const cancelPreview = ({ background }: TaskHost, taskId: string): Promise<void> =>
  background.cancel(jobKeyOf(taskId));

function hasChangeAtRest(task: Task): boolean {
  const { state, size, operation, observed } = task;
  const isBusy = operation || observed.activity || checkOf(task)?.state === "running";
  return (state === "open" || state === "proposed") && size.files > 0 && !isBusy;
}

/** Has a change's pages photographed in the background, once its thread is quiet. */
export async function reconcilePreview(host: TaskHost, id: string): Promise<number | undefined> {
  const task = await host.store.tasks.find(id);
  const project = task && hasChangeAtRest(task) ? await findProject(host, task.project) : undefined;
  const preview = project?.preview;
  if (!task || !project || !preview) return void cancelPreview(host, id);

  const settings = JSON.stringify([preview, project.setup, findChromium(host.settings)]);
  const version = idFrom(task.from, task.tree, task.sessionKey, settings);
  if (task.preview?.version === version) return void cancelPreview(host, id);
  const wait = msUntilQuiet(host, task, project);
  if (wait > 0) return wait;

  const session = await host.sessions.find(task.sessions[0]?.key ?? task.sessionKey);
  if (!session || session.archivedAt !== undefined) return void cancelPreview(host, id);
  const run = (signal: AbortSignal): Promise<void> =>
    takePreview(host, { task, session, project, preview, signal }, version);
  host.background.want({ key: jobKeyOf(id), version, run });
  return undefined;
}

async function takePreview(host: TaskHost, job: PreviewJob, version: string): Promise<void> {
  const { task, signal } = job;
  const { comparePages } = await import("./take.ts");
  let compared: ComparedPage[] = [];
  let problem: string | undefined;
  try {
    compared = await comparePages(host, job);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problem = error.message;
  }
  signal.throwIfAborted();
  const pictures = compared.map(({ picture }) => picture);
  await savePictures(host, task, pictures);
  const pages = compared.map(({ picture: _, ...page }) => page);
  const preview = { version, from: task.from, tree: task.tree, pages, problem };
  await host.tasks.report(task.id, { type: "previewed", preview });
}
