import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import { mayResume, sessionHere } from "../../src/sessions/reach.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";
import { harness } from "../options.ts";
import { paged } from "../wording.ts";

export const sessions = defineAction({
  name: "sessions",
  description: "List the coding agent's sessions that /acp spawn can resume",
  does: "agent.view",
  usedIn: "channel",
  isReadOnly: true,
  options: { agent: harness },
  async run(context, { agent }) {
    const { sessions } = context.bot;
    const caller = await sessionHere(context);
    const request = { harness: agent ?? caller.acp?.harness, caller };
    const worker = caller.acp ? caller.worker : await sessions.workerWith(request.harness);
    const [found, isAllowed] = await Promise.all([
      sessions.workerOf({ worker }, CODING_AGENTS).listAgentSessions(request),
      mayResume(context),
    ]);
    const lines = found
      .filter(({ id }) => isAllowed(id))
      .map(({ id, title, updatedAt = "" }) => {
        const time = Date.parse(updatedAt);
        return [quote(id), title && plain(title, 60), time && timestamp(time)].filter(Boolean).join(" · ");
      });
    if (lines.length === 0) return "The agent has no session in this folder that you may resume.";
    return paged(context, lines, 12, { below: ["-# Continue one with `/acp spawn resume:`"] });
  },
});
