import { type LoadSessionRequest, type NewSessionRequest, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { AcpState } from "../../domain/session.ts";
import type { AgentProcess } from "./agent-process.ts";
import { AgentGone, ContextLost, LoginNeeded } from "./failures.ts";

/** A long history takes a while to replay. */
const RESTORE_TIME = 3 * MINUTE;

export interface Abilities {
  /** Its name and version. */
  agent?: string;
  takesImages: boolean;
  steers: boolean;
  lists: boolean;
  /** The ids of the ways to log in that it offers. */
  authMethods: string[];
  restoresWith?: "session/resume" | "session/load";
}

const newSession = z.object({ sessionId: z.string().min(1) });
const authMethods = z.array(z.object({ id: z.string() })).catch([]);
const steering = z.object({ steering: z.object({ supported: z.literal(true) }) });

export async function initialize(process: AgentProcess): Promise<Abilities> {
  const answer = await process
    .call("initialize", (agent) =>
      agent.request("initialize", {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: "bobbin", version: "1" },
        // Without `notices`, codex words its warnings as if the model had said them.
        clientCapabilities: { session: { notices: {} }, elicitation: { form: {} } },
      }),
    )
    .catch((error: unknown) => {
      if (!(error instanceof AgentGone)) throw error;
      const { id } = process.harness;
      throw new Refusal(`${error.message} Check that it starts in a terminal and speaks ACP (\`acp.agents.${id}\`).`);
    });
  if (answer?.protocolVersion !== PROTOCOL_VERSION) {
    throw new Refusal(
      `${process.name} does not speak version ${PROTOCOL_VERSION} of ACP. Install a release that does.`,
    );
  }
  const { agentInfo: info, agentCapabilities: can } = answer;
  return {
    agent: info ? oneLine(`${info.title ?? info.name} ${info.version}`, 100) : undefined,
    takesImages: can?.promptCapabilities?.image === true,
    steers: steering.safeParse(answer._meta).success,
    lists: Boolean(can?.sessionCapabilities?.list),
    authMethods: authMethods.parse(answer.authMethods).map(({ id }) => id),
    restoresWith: can?.sessionCapabilities?.resume ? "session/resume" : can?.loadSession ? "session/load" : undefined,
  };
}

export interface Opened {
  sessionId: string;
  answer: unknown;
}

async function restore(process: AgentProcess, abilities: Abilities, params: LoadSessionRequest): Promise<Opened> {
  const method = abilities.restoresWith;
  if (!method) throw new Refusal("It offers no way to load one.");
  const answer = await process.call(method, (agent) => agent.request(method, params), RESTORE_TIME);
  return { sessionId: params.sessionId, answer };
}

/** Brings the stored conversation back. Only one that was never prompted is replaced without a word. */
export async function openSession(
  process: AgentProcess,
  abilities: Abilities,
  setUp: NewSessionRequest,
  { sessionId, hasHistory }: Pick<AcpState, "sessionId" | "hasHistory">,
): Promise<Opened> {
  if (sessionId && hasHistory) {
    return restore(process, abilities, { ...setUp, sessionId }).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error instanceof LoginNeeded) throw error;
      throw new ContextLost(
        `${process.name} cannot restore this conversation. ${error.message} \`/session reset\` starts afresh.`,
      );
    });
  }
  const answer = await process.call("session/new", (agent) => agent.request("session/new", setUp));
  const created = newSession.safeParse(answer).data;
  if (!created) throw new Refusal(`${process.name} opened a session with no id, which ACP does not allow.`);
  return { sessionId: created.sessionId, answer };
}
