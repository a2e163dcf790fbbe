import { isUtf8 } from "node:buffer";
import { messageOf, ShuttingDown } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { imageTypeOf, LARGEST_IMAGE } from "../../base/images.ts";
import { megabytes, oneLine, quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { PromptImage, PromptMessage } from "../../domain/entry.ts";
import { invokedBy } from "../../domain/invocation.ts";
import type { Mail, SentFile } from "../../domain/mail.ts";
import type { Session } from "../../domain/session.ts";
import type { Store } from "../../store/store.ts";
import { type FileScope, fileScopeOf } from "../../workspace/files/paths.ts";
import { saveSentFile } from "../../workspace/files/scratch.ts";
import { findSkills } from "../../workspace/skills/skills.ts";

/** For all the files of one prompt together: a prompt that overflows the window cannot be compacted. */
const INLINE_BYTES = 100_000;
/** What Discord turns a long paste into. */
const LONG_PASTE = "message.txt";
const NOT_READABLE = "the model takes only PNG, JPEG, GIF, WebP, and text saved with the encoding UTF-8";

/** What a feature makes of a file of its own kind. */
type ReadFile = (file: SentFile) => Promise<string | undefined>;

interface Unpacked {
  text?: string;
  image?: PromptImage;
}

/** Turns one prompt's mail into what the agent reads, and saves its files. */
export class PromptBuilder {
  /** A line for each file that the agent does not get as it was sent. */
  readonly notices: string[] = [];
  readonly #store: Store;
  readonly #scope: FileScope;
  readonly #readFile: ReadFile;
  readonly #isNative: boolean;
  #inlineBytesLeft = INLINE_BYTES;

  constructor(store: Store, settings: Settings, session: Session, readFile: ReadFile) {
    this.#readFile = readFile;
    this.#store = store;
    this.#scope = fileScopeOf(settings, session);
    this.#isNative = !session.acp;
  }

  async messageOf(mail: Mail, opensConversation: boolean): Promise<PromptMessage> {
    const files: Unpacked[] = [];
    for (const file of mail.files ?? []) files.push(await this.#unpack(file));
    const name = mail.author && !mail.verbatim && `[From ${oneLine(mail.author.name, 60).replaceAll("]", ")")}]`;
    const opening = opensConversation && mail.threadOpening;
    const parts = [
      opening,
      ...(mail.answers ?? []).map(({ text }) => text),
      name,
      mail.text,
      ...files.map((file) => file.text),
      await this.#skillOf(mail),
    ];
    const text = parts.filter(Boolean).join("\n");
    const blobIds = mail.files?.length ? mail.files.map(({ blobId }) => blobId) : undefined;
    return { mailId: mail.id, kind: mail.kind, text, blobIds, images: files.flatMap(({ image }) => image ?? []) };
  }

  /** The skill that the message calls with `/name`. A coding agent has its own. */
  async #skillOf(mail: Mail): Promise<string | undefined> {
    const name = this.#isNative && invokedBy(mail);
    const skill = name && (await findSkills(this.#scope)).skills.find((each) => each.name === name);
    return skill ? `[Skill ${name}, from ${skill.path}. Follow it now]\n${skill.body}` : undefined;
  }

  async #unpack(file: SentFile): Promise<Unpacked> {
    const read = await this.#readFile(file);
    if (read !== undefined) return { text: read };
    const { blobId, name } = file;
    const stored = await this.#store.blobs.find(blobId);
    if (stored === undefined) return this.#skip(name, "it waited too long and is no longer stored. Send it again");
    const data = Buffer.from(stored, "base64");
    const isText = isUtf8(data) && !data.includes(0);
    const inline = isText ? this.#inline(data) : undefined;
    if (inline !== undefined && name === LONG_PASTE) return { text: inline };

    let path: string;
    try {
      path = await saveSentFile(this.#scope, idFrom(blobId), name, data);
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      return this.#skip(name, `it could not be saved (${quote(messageOf(error))})`);
    }
    if (/[/\\]/.test(name)) this.notices.push(`${quote(name, 80)} is a path, so it was saved as ${quote(path)}.`);

    const text = `[File saved at ${path}]`;
    if (inline !== undefined) return { text: `${text}\n${inline}` };
    if (isText) return { text: `[File saved at ${path}; it is too long to show, so read it there]` };
    const mediaType = await imageTypeOf(data);
    if (mediaType && data.length <= LARGEST_IMAGE) return { text, image: { blobId, name, mediaType } };
    const why = mediaType ? `the model cannot take images over ${megabytes(LARGEST_IMAGE)}` : NOT_READABLE;
    return { text: `${this.#skip(name, `${why}. Its tools will find it in the workspace`).text}\n${text}` };
  }

  #inline(data: Buffer): string | undefined {
    if (data.length > this.#inlineBytesLeft) return undefined;
    this.#inlineBytesLeft -= data.length;
    return new TextDecoder().decode(data);
  }

  /** The agent is told too, or it would answer as if nothing had been sent. */
  #skip(name: string, why: string): Unpacked {
    const notice = `Skipped ${quote(name, 80)}: ${why}.`;
    this.notices.push(notice);
    return { text: `[${notice}]` };
  }
}
