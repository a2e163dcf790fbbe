import type { RevisedMessage } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import type { ConversationSources } from "../../domain/session.ts";
import { defineContract } from "./contract.ts";

/** What a worker asks of the front about sessions, as only the front sees them all. */
export interface FrontSessionsApi {
  /** Refuses unless the person may continue this session of an ACP agent. Returns where it may be taken from. */
  checkResume(input: { userId: string; place: Place; resumeSessionId: string }): Promise<ConversationSources>;
  /** Makes the session the one that holds its agent's conversation. Refuses while another has that open. */
  takeConversation(input: { key: string }): Promise<void>;
  /** Those of these messages, oldest first, that Discord now shows as edited or deleted. */
  findRevisions(input: { messages: { place: Place; messageId: string }[] }): Promise<RevisedMessage[]>;
}

export const FRONT_SESSIONS = defineContract<FrontSessionsApi>("front-sessions");
