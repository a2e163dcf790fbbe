import { Refusal } from "../../src/base/errors.ts";
import { inBackground } from "../../src/base/log.ts";
import { unquote } from "../../src/base/text.ts";
import { receiveTaskFile } from "../../src/discord/inbound/files.ts";
import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { nameOf } from "../../src/domain/session.ts";
import type { Spawned } from "../../src/domain/spawn.ts";
import { reachableSessions } from "../../src/sessions/reach.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { harness, sessionKeyFor, spawnOptions } from "../options.ts";
import { spawnedText } from "../wording.ts";
import { inspect } from "./target.ts";

export const spawn = defineAction({
  name: "spawn",
  description: "Start a coding agent, such as Claude Code or Codex, in a thread of its own",
  does: "session.spawn",
  usedIn: "anywhere",
  isRelayed: true,
  isPublic: true,
  options: {
    agent: harness,
    task: { type: "string", description: "What it is to do. Without one, it waits for your first message" },
    cwd: { type: "string", description: "Its folder, inside a configured workspace" },
    ...spawnOptions,
    model: { type: "string", description: "One of the agent's own models" },
    resume: {
      type: "string",
      description: "Continue one of the agent's sessions, from /acp sessions",
      suggest: async (context, _, { agent }) =>
        (await reachableSessions(context)).flatMap((session) => {
          const { harness: own, sessionId } = session.acp ?? {};
          return sessionId && (!agent || agent === own)
            ? { name: `${nameOf(session)} · ${own}`, value: sessionId }
            : [];
        }),
    },
    file: { type: "attachment", description: "A file to go with the task" },
  },
  async run(context, { agent, resume, file, after, thread = true, ...rest }) {
    const { bot } = context;
    if (file && !rest.task) throw new Refusal("A `file` goes with a `task`. Add one, or send the file in the thread.");
    const parameters = {
      ...rest,
      runtime: "acp" as const,
      thread,
      agentId: agent,
      resumeSessionId: resume && unquote(resume),
    };
    const extras = { after: await sessionKeyFor(context, after) };
    const spawned = await spawnSession(context, parameters, () => receiveTaskFile(bot, file), extras);
    if (!rest.task && !after && !spawned.threadOpensAt)
      inBackground(bot.log, "starting an agent", warmUp(context, spawned));
    return spawnedText(bot, spawned);
  },
});

/** With no task there is no turn to fail, so the thread would not hear of a missing login until somebody wrote. */
async function warmUp(context: Context, { childSessionKey, thread }: Spawned): Promise<void> {
  const { bot, cause } = context;
  try {
    await inspect(context, await bot.sessions.records.get(childSessionKey), true);
  } catch (error) {
    if (!(error instanceof Refusal) || !thread) throw error;
    await bot.poster.post(`warm-up/${cause}`, thread, { kind: "notice", text: error.message });
  }
}
