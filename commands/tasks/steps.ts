import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { may } from "../../src/discord/interactions/guard.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { stepOf } from "../../src/domain/change.ts";
import type { Need } from "../../src/domain/rights.ts";
import type { Session } from "../../src/domain/session.ts";
import { taskNeed } from "../../src/sessions/ownership.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { operationRequestOf } from "../../src/tasks/changes/discard-session.ts";
import { TASKS } from "../../src/tasks/contract.ts";
import { findTask, worktreeOf } from "../../src/tasks/records.ts";

type Direction = "undo" | "redo";

async function stepNeeds({ bot }: Context, session: Session, direction: Direction): Promise<Need[]> {
  worktreeOf(session);
  const change = await findTask(bot, session);
  const author = change && stepOf(change, direction)?.turn?.askedBy;
  return [{ ...(await taskNeed(bot, `task.${direction}`, session)), author }];
}

async function takeStep(context: Context, session: Session, direction: Direction, shownTree?: string): Promise<string> {
  const { bot, member } = context;
  // Only the worker can tell whether somebody has edited the files since that turn.
  const onlyTurnOf = may(context, await taskNeed(bot, `task.${direction}`, session)) ? undefined : member.id;
  return bot.sessions
    .workerOf(session, TASKS)
    .undo({ ...operationRequestOf(context, session), kind: direction, shownTree, onlyTurnOf });
}

export const stepButton = (direction: Direction): Component =>
  sessionButton({
    does: `task.${direction}`,
    movesMessage: true,
    needs: (context, session) => stepNeeds(context, session, direction),
    async run(context, _, [, , tree], session) {
      await takeStep(context, session, direction, tree);
      return { leavesMessage: true };
    },
  });

const stepCommand = (direction: Direction, description: string): Action =>
  defineAction({
    name: direction,
    description,
    does: `task.${direction}`,
    usedIn: "worktree",
    subject: sessionHere,
    needs: (context, session) => stepNeeds(context, session, direction),
    run: (context, _, session) => takeStep(context, session, direction),
  });

export const undo = stepCommand("undo", "Take back the last turn that changed files");
export const redo = stepCommand("redo", "Bring back what /undo took");
