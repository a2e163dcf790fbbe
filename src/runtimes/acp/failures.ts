import type { RequestError } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { messageOf, Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Harness } from "./harnesses.ts";

const AUTH_REQUIRED = -32000;
/** codex can report it as an internal error: by name, or as the HTTP status under the kind of request that failed. */
const lapsedLogin = z.object({
  codexErrorInfo: z.union([
    z.literal("unauthorized"),
    z.record(z.string(), z.object({ httpStatusCode: z.literal(401) })).refine((kinds) => Object.keys(kinds).length > 0),
  ]),
});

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
export class PoolFull extends Refusal {
  override readonly name = "PoolFull";
}

/** Any other error that an agent answers with. */
export class AgentError extends Refusal {
  override readonly name = "AgentError";
  readonly answer: RequestError;

  constructor(message: string, answer: RequestError) {
    super(message);
    this.answer = answer;
  }

  /** The agent's own words. */
  get sentence(): string {
    return this.answer.message.replace(/^Internal error: /, "");
  }
}

/** "Internal error" is all that most messages say: the cause is in `data`. */
function describe({ message, data }: RequestError): string {
  const detail = typeof data === "object" && data !== null && "details" in data ? data.details : data;
  if (!detail) return message;
  const text = typeof detail === "object" && !("message" in detail) ? JSON.stringify(detail) : messageOf(detail);
  return text === "{}" || message.includes(text) ? message : `${message}: ${text}`;
}

/** The variable in the agent's `env` that holds its API key. */
export function keyVariableOf({ apiKey, env }: Harness): string | undefined {
  return Object.keys(env).find((name) => env[name] && (apiKey?.variables.includes(name) ?? /API_?KEY$/i.test(name)));
}

function loginAdvice(harness: Harness, platform: NodeJS.Platform): string {
  const { id, login, apiKey, keychainToken, confinement } = harness;
  const variable = keyVariableOf(harness);
  if (keychainToken && confinement && platform === "darwin" && !variable) {
    return `The sandbox hides its login in the Keychain. Run \`${keychainToken.command}\`, and put the token in \`acp.agents.${id}.env\`, as \`${keychainToken.variable}\`.`;
  }
  const logIn = `${login ? `Run \`${login}\`` : "Log in to it"} on the bot's machine, as the bot's user`;
  if (variable) {
    return `${logIn}, or check that the key in ${quote(`acp.agents.${id}.env.${variable}`)} is still valid.`;
  }
  return `${logIn}, or put its API key in \`acp.agents.${id}.env\`${apiKey ? `, as \`${apiKey.variables[0]}\`` : ""}.`;
}

export function refusalFor(harness: Harness, error: RequestError, platform = process.platform): Refusal {
  const name = quote(harness.id);
  const said = quote(describe(error));
  if (error.code === AUTH_REQUIRED || lapsedLogin.safeParse(error.data).success) {
    return new LoginNeeded(`${name} needs a login: ${said}. ${loginAdvice(harness, platform)} Then try again.`);
  }
  return new AgentError(`${name} answered with an error: ${said}.`, error);
}
