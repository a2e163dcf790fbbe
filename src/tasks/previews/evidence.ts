import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { checkOf } from "../../domain/change.ts";
import type { Task } from "../../domain/task.ts";
import { findChromium } from "../../workspace/browser/chromium.ts";
import type { TaskHost } from "../context.ts";
import type { Evidence } from "../evidence.ts";
import type { ComparedPage } from "./compare.ts";
import { savePictures } from "./pictures.ts";
import type { PreviewJob } from "./take.ts";

function hasChangeAtRest(task: Task): boolean {
  const { state, size, operation, observed } = task;
  const isBusy = operation || observed.activity || checkOf(task)?.state === "running";
  return (state === "open" || state === "proposed") && size.files > 0 && !isBusy;
}

/** Photographs a change's pages. */
export const previewEvidence: Evidence = {
  name: "preview",
  async plan(host, { task, project, session }) {
    const { preview } = project;
    if (!preview || !hasChangeAtRest(task)) return undefined;
    const settings = JSON.stringify([preview, project.setup, findChromium(host.settings)]);
    const version = idFrom(task.from, task.tree, task.sessionKey, settings);
    if (task.preview?.version === version) return undefined;
    return { version, run: (signal) => takePreview(host, { task, session, project, preview, signal }, version) };
  },
};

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
