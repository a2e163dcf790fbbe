import { Refusal } from "../../src/base/errors.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { whyNotNow } from "../../src/domain/task-actions.ts";
import { sendMessage } from "../../src/sessions/send.ts";
import { findTask } from "../../src/tasks/records.ts";

const GO_ON = "[The set-up had failed, and has now passed. Do what was asked above.]";

/** A new turn runs the set-up again, and its agent also gets the messages of the turn that failed. */
export const tryAgain = sessionButton({
  does: "task.retry-setup",
  movesMessage: true,
  async run(context, _, [, turnId = ""], session) {
    const task = await findTask(context.bot, session);
    const reason = task && whyNotNow(task, "task.retry-setup");
    if (reason) throw new Refusal(reason);
    await sendMessage({ ...context, cause: `set-up/${turnId}` }, session, { text: GO_ON });
    return { reply: "Trying again." };
  },
});
