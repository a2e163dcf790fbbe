import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { isSandboxed } from "../config/session-settings.ts";
import { type ConversationSources, homeOf, type Session } from "../domain/session.ts";
import type { FrontParts } from "./parts.ts";
import { canReach, reachableSessions, type Viewpoint } from "./reach.ts";

/** Where a person's `resume` may take a conversation from. */
export async function sourcesFor(viewpoint: Viewpoint, agentSessionId: string): Promise<ConversationSources> {
  const { bot, member } = viewpoint;
  const earlier = (await reachableSessions(viewpoint)).filter(({ acp }) => acp?.sessionId === agentSessionId);
  const wasUnconfined = earlier.some((session) => !isSandboxed(bot.settings, session));
  return { sessionKeys: earlier.map(({ key }) => key), outside: wasUnconfined || bot.access.isOwner(member.id) };
}

/**
 * Lets one session at a time hold a coding agent's conversation: two processes would each write a history that the
 * other lacks. It is decided in the Discord process, as there is only one.
 */
export class AgentConversations {
  readonly #bot: FrontParts;
  readonly #locks = new KeyedMutex();

  constructor(bot: FrontParts) {
    this.#bot = bot;
  }

  async take(key: string): Promise<void> {
    const { sessions, store } = this.#bot;
    const session = await sessions.records.get(key);
    const id = session.acp?.sessionId;
    if (!id) return;
    await this.#locks.run(id, async () => {
      const holder = await store.agentSessions.holderOf(id);
      if (holder === key) return;
      const rival = (await this.#openSessions(holder)).find(
        (other) => other.key !== key && other.acp?.sessionId === id,
      );
      if (rival) throw this.#refusal(session, rival);
      await store.agentSessions.saveHolder(id, key);
      await sessions.unloadConversation(id);
    });
  }

  /** Those that are bound or at work. Of the spawns under way only the holder counts, as the rest have yet to ask. */
  async #openSessions(holder: string | undefined): Promise<Session[]> {
    const { store, sessions, bindings } = this.#bot;
    const spawning = async (): Promise<string[]> => (await store.spawns.list()).map(({ session }) => session.key);
    // Read before and after the others, so that a spawn which begins or ends meanwhile is judged rightly.
    const before = await spawning();
    const open = [...(await sessions.activity()).keys(), ...[...bindings.all()].map(({ sessionKey }) => sessionKey)];
    const unasked = (await spawning()).filter((key) => key !== holder);
    const starting = before.filter((key) => key === holder);
    return sessions.records.findAll([...starting, ...open.filter((key) => !unasked.includes(key))]);
  }

  #refusal(asker: Session, rival: Session): Refusal {
    const bot = this.#bot;
    if (!canReach({ bot, place: homeOf(asker), member: { id: asker.startedBy } }, rival)) {
      return new Refusal("That session is in use elsewhere. Try again once it is closed there.");
    }
    const thread = bot.bindings.of(rival.key)?.place;
    return new Refusal(
      thread
        ? `That session is open in <#${thread.channelId}>. Go on there, or \`/acp close\` it first.`
        : "That session is in use. Wait for its work to end, or stop it with `/subagents kill`.",
    );
  }
}
