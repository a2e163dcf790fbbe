import { Refusal } from "../../src/base/errors.ts";
import { KeyedMutex } from "../../src/base/keyed-mutex.ts";
import { quote } from "../../src/base/text.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { requireMerge } from "../../src/tasks/merges/records.ts";
import { REVERTS } from "../../src/tasks/reverts/contract.ts";
import { alreadyReverted } from "../../src/tasks/reverts/plan.ts";
import { findRevert } from "../../src/tasks/reverts/spawn.ts";
import { startedText } from "../wording.ts";
import { channelFor, fixBaseOnce, projectOfButton, threadNoteOf } from "./fix-base.ts";

/** Revert, on a merged card. It starts a task of its own, since the one that merged may have gone on, or ended. */
export function revertButton(): Component {
  const merges = new KeyedMutex();
  return {
    does: "task.revert",
    run: (context, _interaction, [id = ""]) =>
      merges.run(id, async () => {
        const { bot, member } = context;
        const merge = await requireMerge(bot, id);
        if (merge.reverted) throw alreadyReverted(merge);
        const started = await findRevert(bot, merge);
        if (started) return { reply: `A task is reverting that already${threadNoteOf(context, started)}.` };
        const project = await projectOfButton(context, merge.project);
        const revert = await bot.sessions.workerOf(merge, REVERTS).plan({ mergeId: id });
        const commit = merge.commit.slice(0, 7);
        const task = `Revert ${quote(commit)} on ${quote(merge.branch)}`;
        const spawned = await spawnSession(
          { ...context, place: channelFor(context, project) },
          { task, label: `Revert ${commit}`, thread: true, context: "isolated" },
          async () => undefined,
          { project: project.id, skipsQueue: true, revert: { ...revert, by: { id: member.id, name: member.name } } },
        );
        return { reply: await startedText(bot, spawned) };
      }),
  };
}

/** Fix, under the news that a merge has broken the base. */
export function fixMergeButton(projects: KeyedMutex): Component {
  return {
    does: "task.fix-base",
    async run(context, _interaction, [id]) {
      const merge = await requireMerge(context.bot, id);
      const { branch, commit, failureReport: report } = merge;
      if (merge.reverted) throw alreadyReverted(merge);
      if (!report) throw new Refusal("This button has lapsed. Start a task, and say what fails.");
      return { reply: await fixBaseOnce(context, projects, merge, async () => ({ branch, commit, report })) };
    },
  };
}
