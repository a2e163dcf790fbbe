import type { RequestError } from "@agentclientprotocol/sdk";
import { messageOf, Refusal } from "../../errors.ts";
import { quote } from "../../text.ts";
import type { Harness } from "./harnesses.ts";

const AUTH_REQUIRED = -32000;

/** The agent's process has ended, or had to be. */
export class AgentGone extends Refusal {
  override readonly name = "AgentGone";
}

export class LoginNeeded extends Refusal {
  override readonly name = "LoginNeeded";
}

/** The agent cannot bring back a conversation that it has had. */
export class ContextLost extends Refusal {
  override readonly name = "ContextLost";
}

/** Every process that `acp.maxConcurrentSessions` allows is at work. */
export class NoRoom extends Refusal {
  override readonly name = "NoRoom";
}

/** "Internal error" is all that most messages say: the cause is in `data`. */
function describe({ message, data }: RequestError): string {
  const detail = typeof data === "object" && data !== null && "details" in data ? data.details : data;
  if (!detail) return message;
  const text = typeof detail === "object" && !("message" in detail) ? JSON.stringify(detail) : messageOf(detail);
  return text === "{}" || message.includes(text) ? message : `${message}: ${text}`;
}

export function refusalFor({ id, login }: Harness, error: RequestError): Refusal {
  const said = quote(describe(error));
  if (error.code !== AUTH_REQUIRED) return new Refusal(`${quote(id)} answered with an error: ${said}.`);
  const how = login ? `Run \`${login}\`` : "Log in to it";
  return new LoginNeeded(
    `${quote(id)} needs a login: ${said}. ${how} on the bot's machine, as the bot's user, or put its API key in \`acp.agents.${id}.env\`. Then try again.`,
  );
}
