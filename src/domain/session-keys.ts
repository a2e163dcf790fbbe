import { uuidFrom } from "../base/ids.ts";

export const mainKey = (agentId: string): string => `agent:${agentId}:main`;
export const dmKey = (agentId: string, userId: string): string => `agent:${agentId}:discord:dm:${userId}`;
export const channelKey = (agentId: string, channelId: string): string =>
  `agent:${agentId}:discord:channel:${channelId}`;
export const acpKey = (harness: string, uuid: string): string => `agent:${harness}:acp:${uuid}`;

/** One `:subagent:<uuid>` for each level. */
export function subagentKey(agentId: string, parentKey: string, uuid: string): string {
  const levels = parentKey.match(/(:subagent:[\da-f-]{36})*$/)?.[0] ?? "";
  return `agent:${agentId}${levels}:subagent:${uuid}`;
}

/** What the store files a session under: a deep key is longer than PostgreSQL's keys may be. */
export const sessionIdOf = (key: string): string => uuidFrom("session", key);

export const isSpawnedKey = (key: string): boolean => /:(subagent|acp):[\da-f-]{36}$/.test(key);
