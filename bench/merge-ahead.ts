import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { git } from "./repository.ts";
import type { Row } from "./row.ts";
import { median, Stage } from "./stage.ts";
import { MACHINE, type WarmProject, warmProject } from "./warm-project.ts";

const WAIT_LIMIT = 600_000;
const TURNS_ALONE = 20;
const BETWEEN_TURNS_MS = 200;

async function until(isSo: () => boolean, everyMs: number): Promise<void> {
  for (const deadline = Date.now() + WAIT_LIMIT; !isSo(); await delay(everyMs))
    if (Date.now() > deadline) throw new Error(`This never came true: ${isSo}`);
}

/** Takes chat turns for as long as `work` lasts, and gives their times. */
async function turnsDuring(stage: Stage, thread: string, work: Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  const ended = work.then(() => true);
  while (!(await Promise.race([ended, delay(BETWEEN_TURNS_MS)]))) times.push(await stage.turn(thread));
  return times;
}

async function turnsAlone(stage: Stage, thread: string): Promise<number[]> {
  for (let warmUp = 0; warmUp < TURNS_ALONE; warmUp++) await stage.turn(thread);
  return turnsDuring(stage, thread, delay(TURNS_ALONE * BETWEEN_TURNS_MS));
}

async function timeByHand({ folder }: Stage, { entry }: WarmProject): Promise<number> {
  const [cwd, home] = [join(folder, "by-hand"), join(folder, "home")];
  mkdirSync(home);
  git(entry.source, "worktree", "add", "--quiet", "--detach", cwd);
  const began = performance.now();
  for (const line of [entry.setup, entry.check])
    await promisify(execFile)("bash", ["-c", line], { cwd, env: { ...MACHINE, HOME: home, CI: "true" } });
  return performance.now() - began;
}

function isCheckedAhead({ dataDir }: Stage): boolean {
  const sessions = join(dataDir, "sandbox/sessions");
  const hasResult = readdirSync(sessions).some((name) => existsSync(join(sessions, name, "check-results")));
  return hasResult && !readdirSync(join(dataDir, "worktrees")).some((name) => name.startsWith("merge-"));
}

/** From sending the form until the remote's branch has moved. */
async function timeMerge({ discord, folder }: Stage, thread: string): Promise<number> {
  const remote = join(folder, "shop.git");
  // The clone packed its refs, so the push makes this file.
  const ref = join(remote, readFileSync(join(remote, "HEAD"), "utf8").replace("ref: ", "").trim());
  const card = discord.messages(thread).findLast(({ content }) => content.includes("Ready to merge"));
  if (!card || existsSync(ref)) throw new Error("There is nothing to merge.");
  const form = await discord.owner.click(card, "Merge");
  const began = performance.now();
  const pushed = until(() => existsSync(ref), 5).then(() => performance.now() - began);
  await discord.owner.submitModal(form, { message: "Add notes" });
  return pushed;
}

export async function mergeAhead(): Promise<Row[]> {
  const stage = await Stage.open();
  const project = await warmProject(stage.folder);
  try {
    const { discord, model } = stage;
    const channel = discord.addChannel({ name: "shop" });
    const chatting = model.script;
    model.script = (request) => {
      if (!request.prompt.includes("write notes")) return chatting(request);
      const write = { name: "write", input: { path: "notes.txt", content: "Notes\n" } };
      return request.last.role === "tool" ? "Done." : { calls: [write] };
    };
    stage.configure({}, [], {}, { projects: { shop: { ...project.entry, channels: [channel] } } });
    await stage.launch("bobbin", { ...MACHINE, HOME: stage.folder });
    const chat = await stage.spawn();
    const alone = await turnsAlone(stage, chat);

    const { id: task } = discord.owner.say(channel, `<@${discord.botId}> write notes`);
    // A card with a ping is the task's first that waits for a person.
    const pinged = discord.waitFor(
      () => discord.messages(task).find(({ mentions }) => mentions.length > 0),
      WAIT_LIMIT,
    );
    const during = await turnsDuring(stage, chat, pinged);
    const { content } = await pinged;
    if (!content.includes("Ready to merge")) throw new Error(`The task is not ready to merge:\n${content}`);
    // This fills the time for which the thread must be quiet.
    const byHand = await timeByHand(stage, project);
    const checking = until(() => isCheckedAhead(stage), 100);
    const merging = checking.then(() => timeMerge(stage, task));
    during.push(...(await turnsDuring(stage, chat, merging)));
    return [
      {
        measure: "Merge to pushed, base unmoved, checked ahead",
        value: await merging,
        unit: "ms",
        base: { name: "`setup` and `check`", value: byHand },
        limit: 0.1,
      },
      {
        measure: "A chat turn during a task's set-up, checks and merge",
        value: median(during),
        unit: "ms",
        base: { name: "alone", value: median(alone) },
        limit: 3,
      },
    ];
  } finally {
    project.close();
    await stage.close();
  }
}
