import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { standsOnTask } from "../../domain/chain.ts";
import { classifierOf } from "../../domain/path-kinds.ts";
import type { PreviewSettings } from "../../domain/preview.ts";
import type { Project } from "../../domain/project.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import { PHONE, type Shot, takeShots } from "../../workspace/browser/browser.ts";
import { requireChromium } from "../../workspace/browser/chromium.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { countLines } from "../../workspace/git/worktree-diff.ts";
import { inputsOf } from "../checks/check-inputs.ts";
import type { TaskHost } from "../context.ts";
import { commandRulesOf, prepareCheckout, runProjectCommand } from "../projects/project-command.ts";
import { withThrowAwayCheckout } from "../projects/throw-away-checkout.ts";
import { checkoutNameOf } from "../shipping/check-ahead.ts";
import { baseShots } from "./base-shots.ts";
import { type ComparedPage, comparePage } from "./compare.ts";

/** About twelve screens. */
const MOST_HEIGHT = 10_000;

export interface PreviewJob {
  task: Task;
  session: Session;
  project: Project;
  preview: PreviewSettings;
  signal: AbortSignal;
}

/** Each page on the change against the same on its base. None where only tests and docs have changed. */
export async function comparePages(host: TaskHost, job: PreviewJob): Promise<ComparedPage[]> {
  const { settings, clock } = host;
  const { task, project, preview, signal } = job;
  const git = await Git.open(settings, task.worktree.repository);
  const [files, kindOf] = await Promise.all([countLines(git, [task.from, task.tree]), classifierOf(project)]);
  if (files.every(({ path }) => ["test", "docs"].includes(kindOf(path)))) return [];

  const key = await keyOfBase(host, job);
  const changed = await shotsOf(host, job, await commitTree(git, task.tree, task.from, "Preview"));
  const shootBase = (): Promise<Shot[]> => shotsOf(host, job, task.from);
  // Only pictures of the project's own base are shared.
  const base = await (standsOnTask(task) ? shootBase() : baseShots(settings, key, shootBase)).catch(
    (error: unknown) => {
      throw error instanceof Refusal ? new Refusal(`It failed on the base. ${error.message}`, { cause: error }) : error;
    },
  );
  const pages: ComparedPage[] = [];
  for (const [index, page] of preview.pages.entries()) {
    const after = changed[index];
    if (after) pages.push(await comparePage(page, { before: base[index], after }, { clock, turn: { signal } }));
  }
  return pages;
}

/** Stands for all that the base's pictures depend on. A newer browser draws differently. */
async function keyOfBase(host: TaskHost, { task, session, project, preview }: PreviewJob): Promise<string> {
  const { repository } = task.worktree;
  const browser = await stat(requireChromium(host.settings));
  const { key } = await inputsOf(host, { session, project, repository, commit: task.from });
  return idFrom(repository, task.from, key, JSON.stringify(preview), browser.mtimeMs);
}

/** The server and the browser share a clean checkout's sandbox, and so its localhost. */
async function shotsOf(host: TaskHost, job: PreviewJob, commit: string): Promise<Shot[]> {
  const { task, session, project, preview, signal } = job;
  const { isConfined } = await commandRulesOf(host, session, project);
  const { port, protocol } = new URL(preview.url);
  const server = {
    line: preview.run,
    port: Number(port) || (protocol === "https:" ? 443 : 80),
    sharesLocalhost: !isConfined || process.platform !== "linux",
  };
  const urls = preview.pages.map((page) => preview.url.replace(/\/$/, "") + page);
  const clean = { name: checkoutNameOf(host, project), repository: task.worktree.repository, commit, signal };
  return withThrowAwayCheckout(host, clean, async ({ worktree, machineKey }) => {
    const checkout = { session, project, signal, worktree, machineKey, isBackground: true };
    const setup = await prepareCheckout(host, checkout);
    if (setup?.passed === false) throw new Refusal(`The set-up failed in a fresh checkout: ${setup.summary}.`);
    const folder = join(await host.processes.sandbox.folderOf(machineKey), "browser");
    const visit = { folder, urls, server, viewport: PHONE, mostHeight: MOST_HEIGHT };
    return takeShots(host.settings, visit, (line, access) =>
      runProjectCommand(host, { ...checkout, ...access, line, shownAs: preview.run, isTimed: true }),
    );
  });
}
