import { Refusal } from "../../src/base/errors.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { historyOf } from "../../src/domain/history.ts";
import { setUpCardKey } from "../../src/projects/set-up.ts";
import { sendMessage } from "../../src/sessions/send.ts";
import { postCard } from "../../src/transport/cards.ts";

/** Sends the prompt of the turn whose set-up failed once more, as no agent has seen it. */
export const tryAgain: Component = {
  async run(context, _, [sessionId = "", turnId = ""]) {
    const { store, poster } = context.bot;
    const session = await store.sessions.findById(sessionId);
    const entries = session ? historyOf(await store.sessions.transcriptOf(session)).entries : [];
    const prompt = entries.find((entry) => entry.kind === "prompt" && entry.turnId === turnId);
    if (!session || prompt?.kind !== "prompt") throw new Refusal("This button has lapsed. Write the task again.");
    const text = prompt.messages.map((message) => message.text).join("\n");
    const files = prompt.messages.flatMap(({ images }) =>
      images.map(({ blobId, name }) => ({ blobId, name, bytes: 0 })),
    );
    await sendMessage({ ...context, cause: setUpCardKey(turnId) }, session, { text, files });
    await postCard(poster, context.place, { key: setUpCardKey(turnId), text: "", buttons: [] });
    return { reply: "Trying again." };
  },
};
