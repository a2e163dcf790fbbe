import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import type { AgentSession } from "../../domain/coding-agent.ts";
import type { AcpConnection } from "./connection.ts";
import { withLogin } from "./login.ts";

const MOST_PAGES = 5;

const optionalText = z.string().optional().catch(undefined);
const entry = z.object({ sessionId: z.string(), cwd: z.string(), title: optionalText, updatedAt: optionalText });
const page = z.object({ sessions: z.array(z.unknown()), nextCursor: optionalText }).catch({ sessions: [] });

function timeOf({ updatedAt }: AgentSession): number {
  return Date.parse(updatedAt ?? "") || 0;
}

export async function sessionsOf({ process, abilities }: AcpConnection, cwd: string): Promise<AgentSession[]> {
  if (!abilities.lists) {
    throw new Refusal(`${process.name} cannot list its sessions. \`resume\` still takes an id that you know.`);
  }
  const found = new Map<string, AgentSession>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES && (pages === 0 || cursor); pages++) {
    const params = { cwd, cursor };
    const list = (): Promise<unknown> => process.call("session/list", (agent) => agent.request("session/list", params));
    const answer = page.parse(await withLogin(process, abilities.authMethods, list));
    for (const { sessionId, ...rest } of answer.sessions.flatMap((each) => entry.safeParse(each).data ?? [])) {
      found.set(sessionId, { id: sessionId, ...rest });
    }
    cursor = answer.nextCursor;
  }
  return [...found.values()].sort((a, b) => timeOf(b) - timeOf(a));
}
