import { Refusal, throwIfShuttingDown } from "../../base/errors.ts";
import { offeredModels, splitModelName } from "../../config/providers.ts";
import type { Settings } from "../../config/settings.ts";
import type { SentFile, VoiceFile } from "../../domain/mail.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import type { Turn } from "../../runtimes/runtime.ts";

const BY_KEY = ["openai/gpt-4o-mini-transcribe", "google/gemini-3.5-transcribe"];

const quoted = (text: string): string => text.replace(/^/gm, "> ");

/** Turns a voice message into its words when its turn comes, so that it keeps its place in the order. */
export const voice: CreateHostFeature = (host) => {
  const { settings, store, poster } = host;

  /** They are stored, so that a restart does not pay for them again. */
  async function wordsOf(turn: Turn, { blobId, voice }: VoiceFile): Promise<string> {
    const stored = await store.blobs.find(`${blobId}/words`);
    if (stored !== undefined) return Buffer.from(stored, "base64").toString();
    const model = voiceModelOf(settings);
    const base64 = await store.blobs.find(blobId);
    if (base64 === undefined) throw new Refusal("That voice message waited too long. Send it again.");
    await turn.beforeModelCall();
    const { transcribe } = await import("../../runtimes/native/transcription.ts");
    const { words, usage } = await transcribe(host, model, { base64, seconds: voice.seconds }, turn.signal);
    await turn.charge(usage);
    if (!words) throw new Refusal("No words were heard in that voice message. Record it again.");
    const hidden = settings.secrets.hide(words);
    await store.blobs.saveTemporarily(`${blobId}/words`, Buffer.from(hidden).toString("base64"));
    return hidden;
  }

  async function read(turn: Turn, file: VoiceFile): Promise<string> {
    const words = await wordsOf(turn, file);
    if (!file.voice.isOwn) return `[A quoted voice message]\n${quoted(words)}`;
    if (turn.place) await poster.post(`voice/${file.blobId}`, turn.place, { kind: "text", text: quoted(`🎙️ ${words}`) });
    return words;
  }

  return {
    async readFile(turn, { voice, ...file }) {
      if (!voice) return undefined;
      try {
        return await read(turn, { ...file, voice });
      } catch (error) {
        throwIfShuttingDown(turn.signal);
        if (turn.signal.aborted) return "[A voice message]";
        if (!(error instanceof Refusal)) throw error;
        // The agent is not woken for a message with no words.
        if (voice.isOwn && isAllThatWasSent(turn, file)) turn.refusal = error;
        else await turn.notify(error.message);
        return "[A voice message that could not be transcribed]";
      }
    },
  };
};

function isAllThatWasSent({ mails }: Turn, { blobId }: SentFile): boolean {
  return mails.every(({ files }) => files?.some((file) => file.blobId === blobId));
}

function voiceModelOf(settings: Settings): string {
  const providers = offeredModels(settings).map((model) => splitModelName(model).providerId);
  const model =
    settings.config.voice.model ?? BY_KEY.find((name) => providers.includes(splitModelName(name).providerId));
  if (model) return model;
  throw new Refusal("To use voice messages, put OPENAI_API_KEY or GEMINI_API_KEY in .env, or set `voice.model`.");
}
