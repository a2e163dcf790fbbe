import type { AgentProcess } from "./agent-process.ts";
import { keyVariableOf, LoginNeeded } from "./failures.ts";

/**
 * Tells the agent to use the API key in its environment, and gives whether there was one. Agents save that choice over
 * the operator's own login, so this is only for one that has asked for a login.
 */
export async function logInWithKey(process: AgentProcess, offered: string[]): Promise<boolean> {
  const methodId = process.harness.apiKey?.method;
  if (!methodId || !offered.includes(methodId) || !keyVariableOf(process.harness)) return false;
  await process.call("authenticate", (agent) => agent.request("authenticate", { methodId }));
  return true;
}

/** Repeats a request that the agent refused for want of a login, if a key can give it one. */
export async function withLogin<T>(process: AgentProcess, offered: string[], request: () => Promise<T>): Promise<T> {
  try {
    return await request();
  } catch (error) {
    if (error instanceof LoginNeeded && (await logInWithKey(process, offered))) return request();
    throw error;
  }
}
