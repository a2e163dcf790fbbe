import { inBackground } from "../../base/log.ts";
import type { Secrets } from "../../base/secrets.ts";
import { type AssistantEntry, callsOf, textOf } from "../../domain/entry.ts";
import type { Place } from "../../domain/place.ts";
import type { SharedFile, Source } from "../../domain/post.ts";
import { isSilent } from "../../domain/silence.ts";
import type { Services } from "../../transport/services.ts";

/** The poster hides secrets in text, but cannot see into base64. */
export function withoutSecrets(secrets: Secrets, file: SharedFile): SharedFile {
  const data = Buffer.from(file.base64, "base64");
  return { ...file, base64: secrets.hideInBytes(data).toString("base64") };
}

/**
 * Posts a turn's replies, each in a slot of its own. A reply that may be the last is held back until something
 * follows it, because the last one is posted together with the turn's closing line.
 */
export class ReplyBuffer {
  /** The text that has streamed since the last reply. */
  streaming = "";
  #held?: string;
  #posted = 0;
  readonly #services: Services;
  readonly #from: Source;
  readonly #place: Place | undefined;

  constructor(services: Services, from: Source, place: Place | undefined) {
    this.#services = services;
    this.#from = from;
    this.#place = place;
  }

  get draft(): { slot: string; text: string } {
    const text = this.#held ?? this.streaming;
    return { slot: `${this.#from.turnId}/${this.#posted}`, text };
  }

  async add(entry: AssistantEntry): Promise<void> {
    await this.release();
    this.streaming = "";
    this.#held = textOf(entry);
    if (callsOf(entry).length > 0) await this.release();
  }

  async release(): Promise<void> {
    if (this.#held === undefined) return;
    const { slot, text } = this.draft;
    this.#held = undefined;
    if (!text.trim() || isSilent(text)) return;
    this.#posted++;
    if (this.#place) await this.#services.poster.post(slot, this.#place, { kind: "text", text }, this.#from);
  }

  releaseSoon(): void {
    if (this.#held !== undefined) inBackground(this.#services.log, "posting a reply", this.release());
  }
}
