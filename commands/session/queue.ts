import { defineAction } from "../../src/discord/interactions/command.ts";
import { QUEUE_MODES, type QueueMode } from "../../src/domain/session.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { SESSION_CONTROL } from "../../src/transport/contracts/session-control.ts";

const MEANINGS: Record<QueueMode, string> = {
  collect: "are answered together, in the next turn",
  followup: "get a turn each",
  steer: "join that turn at its next step",
};

export const queue = defineAction({
  name: "queue",
  description: "Show or set what happens to messages sent during a turn",
  does: "session.queue",
  isReadOnly: "value",
  isPublic: true,
  options: { value: { type: "string", description: "The queue mode", choices: QUEUE_MODES } },
  subject: sessionHere,
  async run(context, { value }, here) {
    const { sessions } = context.bot;
    if (value)
      await sessions
        .workerOf(await sessions.assignWorker(here), SESSION_CONTROL)
        .setQueueMode({ key: here.key, queueMode: value });
    const mode = value ?? here.queueMode ?? "collect";
    return `The queue mode is ${value ? "now " : ""}**${mode}**: messages sent during a turn ${MEANINGS[mode]}.`;
  },
});
