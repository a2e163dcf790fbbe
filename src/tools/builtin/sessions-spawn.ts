import { z } from "zod";
import { SESSIONS_SPAWN } from "../spawn-traits.ts";
import { defineSessionTool } from "../tool.ts";
import { spawnParameters } from "./spawn-parameters.ts";

const DELIVERY_PARAMETERS = ["target", "channel", "to", "threadId", "replyTo", "transport"];

function refuseDelivery(input: unknown, { addIssue }: z.RefinementCtx): unknown {
  for (const name of DELIVERY_PARAMETERS.filter((parameter) => parameter in Object(input))) {
    addIssue({
      code: "custom",
      path: [name],
      message: "Refused: the result goes to you, and cannot be sent elsewhere",
    });
  }
  return input;
}

export const sessionsSpawnTool = defineSessionTool({
  ...SESSIONS_SPAWN,
  description: "Start a sub-agent in the background. Returns at once; its result arrives later, headed [Announce].",
  input: z.preprocess(refuseDelivery, spawnParameters),
  subject: ({ label, taskName, task }) => label ?? taskName ?? task,
  async run(parameters, { peers, callId }) {
    const { thread, threadOpensAt, ...spawned } = await peers.spawn(callId, parameters);
    const later =
      threadOpensAt &&
      `Discord limits new threads: it opens, and the task starts, at ${new Date(threadOpensAt).toISOString()}`;
    return { text: JSON.stringify({ ...spawned, thread: thread ? `<#${thread.channelId}>` : later }) };
  },
});
