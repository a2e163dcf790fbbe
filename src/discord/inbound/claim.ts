import type { SentFile } from "../../domain/mail.ts";
import type { Person, Place } from "../../domain/place.ts";
import type { Discussion } from "../../domain/spawn.ts";
import type { Incoming } from "./reading.ts";

/** A message by somebody who may prompt, with its files stored. */
export interface ClaimedMessage {
  id: string;
  place: Place;
  author: Person;
  /** Its own words. */
  text: string;
  /** What its thread is about, what it replies to, and which files were skipped. */
  background: string;
  files: SentFile[];
}

/** What a claim may want besides the message. */
export interface Surroundings {
  /** What its author typed, without what they forward. */
  ownWords: string;
  /** What was said before it, if it addresses Bobbin. */
  readDiscussion(): Promise<Discussion & { files: SentFile[] }>;
}

/** Lets a feature take messages outside bound threads, in place of the channel's session. */
export interface MessageClaim {
  /** Whether it could want a message that does not address Bobbin. It is asked about every message, so it is quick. */
  listensTo(message: Incoming): boolean;
  wants(message: Incoming, place: Place, isAddressed: boolean): boolean;
  /** A restart can repeat it. A `Refusal` is shown where the message is. */
  take(message: ClaimedMessage, surroundings: Surroundings): Promise<void>;
}

/** Lets a feature take what another bot or a webhook wrote, which reaches no session otherwise. */
export interface BotMessageClaim {
  /** It is asked about every such message, so it is quick. */
  wants(message: Incoming): boolean;
  /** A restart can repeat it. A `Refusal` is shown where the message is. */
  take(message: Incoming, place: Place): Promise<void>;
}
