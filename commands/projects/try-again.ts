import { Refusal } from "../../src/base/errors.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { setUpCardKey } from "../../src/projects/set-up.ts";
import { sendMessage } from "../../src/sessions/send.ts";
import { postCard } from "../../src/transport/cards.ts";

const GO_ON = "[The set-up had failed, and has now passed. Do what was asked above.]";

/** A new turn runs the set-up again, and its agent also gets the messages of the turn that failed. */
export const tryAgain: Component = {
  does: "task.retry-setup",
  async run(context, _, [sessionId = "", turnId = ""]) {
    const { store, poster } = context.bot;
    const session = await store.sessions.findById(sessionId);
    if (!session) throw new Refusal("This button has lapsed. Write the task again.");
    await sendMessage({ ...context, cause: setUpCardKey(turnId) }, session, { text: GO_ON });
    await postCard(poster, context.place, { key: setUpCardKey(turnId), text: "", buttons: [] });
    return { reply: "Trying again." };
  },
};
