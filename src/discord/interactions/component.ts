import type {
  APIModalInteractionResponseCallbackData,
  MessageComponentInteraction,
  ModalSubmitInteraction,
} from "discord.js";
import type { Owned } from "../../domain/rights.ts";
import type { Row } from "../view/message.ts";
import type { Context, Guard, Reply } from "./command.ts";

export type ComponentInteraction = MessageComponentInteraction | ModalSubmitInteraction;

/** What a click does to the message that was clicked: its buttons go, and a line says what happened. */
export interface ClickResult {
  /** Added to the message. Absent where the outbox is about to rewrite it anyway. */
  note?: string;
  /** Takes the place of the message's text. */
  content?: string;
  /** Take the place of its buttons. */
  components?: Row[];
  /** Goes to the person alone, and the message stays as it is. */
  reply?: Reply;
  /** The click is only acknowledged. A card's button never changes its message, as the outbox writes that. */
  leavesMessage?: boolean;
  /** Opens over the message, which stays as it is. */
  modal?: APIModalInteractionResponseCallbackData;
}

/** Answers a button, a menu or a form. */
export interface Component<Subject extends Owned | undefined = Owned | undefined> extends Guard<string[], Subject> {
  /** Read-only, so not audited. */
  isReadOnly?: boolean;
  /** It only spawns or answers a question, which the host audits, so it is not audited here too. */
  isRelayed?: boolean;
  /** Its button may answer with a modal, so the click is never deferred. */
  opensModal?: boolean;
  /** It may move the clicked card, so the click is deferred first: afterwards it would need a reply of its own. */
  movesMessage?: boolean;
  /** `details` are the parts of the custom id after its prefix. */
  run(
    context: Context,
    interaction: ComponentInteraction,
    details: string[],
    subject: NoInfer<Subject>,
  ): Promise<ClickResult>;
}

/** Infers the type of the subject. */
export function defineComponent<Subject extends Owned | undefined>(component: Component<Subject>): Component {
  return component;
}

/** Several acts that share a prefix. The detail at `index` names one. */
export interface ComponentGroup {
  index: number;
  acts: Record<string, Component>;
}

/** By the prefix of the custom id: what `customId` takes first. Posted messages keep it, so it must never change. */
export type Components = Record<string, Component | ComponentGroup>;

export function findComponent(components: Components, prefix: string, details: string[]): Component | undefined {
  const found = Object.hasOwn(components, prefix) ? components[prefix] : undefined;
  if (!found || !("acts" in found)) return found;
  return findComponent(found.acts, details[found.index] ?? "", details);
}
