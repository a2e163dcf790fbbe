import type { SessionNotification } from "@agentclientprotocol/sdk";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote, tail } from "../../base/text.ts";
import { spawnAgent } from "./agent-process.ts";
import { probeConfinement } from "./confinement/agent-confinement.ts";
import { AcpConnection } from "./connection.ts";
import { textOf } from "./content.ts";
import type { AcpDeps } from "./deps.ts";
import { resolveHarness } from "./harnesses.ts";

const ANSWER_TIME = 2 * MINUTE;
const KEPT_CHARS = 10_000;
const WORD = "marigold";

/** It has no turn, so every permission request is refused. */
class TrialConnection extends AcpConnection {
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
  const harness = { ...resolveHarness(deps.settings, harnessId), confinement: probeConfinement(deps.settings) };
  const connection = new TrialConnection(deps, harness, await spawnAgent(deps, "acp-trial", harness, cwd));
  try {
    await connection.initialize();
    await connection.open(cwd, { harness: harnessId });
    const { process, sessionId } = connection;
    const prompt = [{ type: "text" as const, text: `Reply with the word ${WORD}, and use no tool.` }];
    await process.call(
      "session/prompt",
      (agent) => agent.request("session/prompt", { sessionId, prompt }),
      ANSWER_TIME,
    );
  } finally {
    await connection.end();
  }
  // An agent may word its provider's error as an answer, so only the word counts.
  const said = deps.settings.secrets.hide(connection.said).trim();
  if (said.toLowerCase().includes(WORD)) return;
  throw new Refusal(
    `${quote(harnessId)} was asked for one word, and said ${said ? quote(said) : "nothing"}. Run it in a terminal as the bot's user, and check its login and its model.`,
  );
}
