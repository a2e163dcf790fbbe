import type { ContentBlock, ContentChunk } from "@agentclientprotocol/sdk";
import { count, head, megabytes, quote } from "../../base/text.ts";
import type { Turn } from "../runtime.ts";
import { fileOf, textOf } from "./content.ts";

const LARGEST_FILE = 10 * 2 ** 20;
const MOST_FILES = 20;
const MOST_TEXT = 2_000_000;
/** gemini tells of a change of mode as if the model had said it. */
const MODE_ECHO = /^\[MODE_UPDATE\] \S+$/;

/** An agent's text and files, during one turn or after it. */
export class MessageBuffer {
  readonly #turn: Turn;
  readonly #isAnswer: boolean;
  #text = "";
  #messageId?: string | null;
  #textLeft = MOST_TEXT;
  #files = 0;

  constructor(turn: Turn, isAnswer: boolean) {
    this.#turn = turn;
    this.#isAnswer = isAnswer;
  }

  async add({ content, messageId }: ContentChunk): Promise<void> {
    const text = textOf(content);
    if (!text) return this.shareFile(content);
    if (MODE_ECHO.test(text) || this.#textLeft <= 0) return;

    const startsMessage = this.#text && messageId && this.#messageId && messageId !== this.#messageId;
    const delta = head(startsMessage ? `\n\n${text}` : text, this.#textLeft);
    this.#messageId = messageId;
    this.#text += delta;
    this.#textLeft -= text.length;
    if (this.#isAnswer) this.#turn.emit({ type: "text", delta });
    if (this.#textLeft > 0) return;
    await this.#turn.notify(`The agent has written ${count(MOST_TEXT, "character")} in one go. The rest is left out.`);
  }

  retract(sentence: string): void {
    const text = this.#text.trimEnd();
    if (!sentence.trim() || !text.endsWith(sentence.trim())) return;
    this.#text = text.slice(0, -sentence.trim().length).trimEnd();
    this.#turn.emit({ type: "retract" });
    this.#turn.emit({ type: "text", delta: this.#text });
  }

  /** Ends the stretch of text, and posts it. */
  async finish(): Promise<void> {
    const text = this.#text;
    if (!text.trim()) return;
    this.#text = "";
    if (this.#isAnswer) return this.#turn.say({ kind: "assistant", parts: [{ type: "text", text }] });
    await this.#turn.transcript.append({ kind: "late-text", text });
    await this.#turn.share(text, []);
  }

  async shareFile(block: ContentBlock): Promise<void> {
    const file = fileOf(block);
    if (!file || ++this.#files > MOST_FILES + 1) return;
    await this.finish();
    if (this.#files > MOST_FILES) return this.#turn.notify(`Only the first ${MOST_FILES} files of a turn are posted.`);
    const bytes = Buffer.byteLength(file.base64, "base64");
    if (bytes <= LARGEST_FILE) return this.#turn.share("", [file]);
    await this.#turn.notify(
      `Skipped the agent's file ${quote(file.name)}: it has ${megabytes(bytes)}, and the limit is ${megabytes(LARGEST_FILE)}.`,
    );
  }
}
