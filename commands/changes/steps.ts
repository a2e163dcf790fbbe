import { CHANGES } from "../../src/changes/contract.ts";
import { findChange, worktreeOf } from "../../src/changes/records.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { may } from "../../src/discord/interactions/guard.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { stepOf } from "../../src/domain/change.ts";
import type { Need } from "../../src/domain/rights.ts";
import type { Session } from "../../src/domain/session.ts";
import { taskNeed } from "../../src/sessions/ownership.ts";
import { sessionHere } from "../../src/sessions/reach.ts";

type Direction = "undo" | "redo";

async function stepNeeds({ bot }: Context, session: Session, direction: Direction): Promise<Need[]> {
  worktreeOf(session);
  const change = await findChange(bot, session);
  const author = change && stepOf(change, direction)?.turn?.askedBy;
  return [{ ...(await taskNeed(bot, `task.${direction}`, session)), author }];
}

async function takeStep(context: Context, session: Session, direction: Direction, shownTree?: string): Promise<string> {
  const { bot, member, place, cause } = context;
  // Only the worker can tell whether somebody has edited the files since that turn.
  const onlyTurnOf = may(context, await taskNeed(bot, `task.${direction}`, session)) ? undefined : member.id;
  const moving = { direction, cause, by: member.name, place, onlyTurnOf };
  return bot.sessions.workerOf(session, CHANGES).step({ key: session.key, moving, shownTree });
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
