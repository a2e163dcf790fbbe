import type { SessionNotification } from "@agentclientprotocol/sdk";
import { Refusal } from "../../errors.ts";
import { quote, tail } from "../../text.ts";
import { MINUTE } from "../../time/clock.ts";
import { spawnAgent } from "./agent-process.ts";
import { textOf } from "./content.ts";
import { Conversation } from "./conversation.ts";
import type { AcpDeps } from "./deps.ts";
import { resolveHarness } from "./harnesses.ts";

const ANSWER_TIME = 2 * MINUTE;
const KEPT_CHARS = 10_000;
const WORD = "marigold";

/** It has no turn, so whatever the agent asks leave for is refused. */
class TrialConversation extends Conversation {
  said = "";

  override update(notification: SessionNotification): void {
    super.update(notification);
    const { update } = notification;
    if (update.sessionUpdate !== "agent_message_chunk") return;
    this.said = tail(this.said + (textOf(update.content) ?? ""), KEPT_CHARS);
  }
}

/** Starts an agent as a session would, and refuses unless it answers one prompt. */
export async function tryPrompt(deps: AcpDeps, harnessId: string, cwd: string): Promise<void> {
  const harness = resolveHarness(deps.settings, harnessId);
  const conversation = new TrialConversation(deps, harness, await spawnAgent(deps, "acp-trial", harness, cwd));
  try {
    await conversation.initialize();
    await conversation.open(cwd, { harness: harnessId });
    const { process, sessionId } = conversation;
    const prompt = [{ type: "text" as const, text: `Reply with the word ${WORD}, and use no tool.` }];
    await process.call(
      "session/prompt",
      (agent) => agent.request("session/prompt", { sessionId, prompt }),
      ANSWER_TIME,
    );
  } finally {
    await conversation.end();
  }
  // An agent may word its provider's error as an answer, so only the word counts.
  const said = deps.settings.secrets.hide(conversation.said).trim();
  if (said.toLowerCase().includes(WORD)) return;
  throw new Refusal(
    `${quote(harnessId)} was asked for one word, and said ${said ? quote(said) : "nothing"}. Run it in a terminal as the bot's user, and check its login and its model.`,
  );
}
