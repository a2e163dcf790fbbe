import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { offerKeyOf, UNCONFINED_MEANS } from "../../src/domain/unconfined.ts";
import { postCard } from "../../src/transport/cards.ts";

/** Answers `unconfinedOffer`, for a scope of any kind. The channel sees who chose it. */
export const runUnconfined: Component = {
  movesMessage: true,
  async run({ bot, member: { id, name }, place }, _, [scopeId = ""]) {
    if (!bot.access.isOwner(id)) throw new Refusal("Only the bot's owner may choose to run unconfined. Ask them.");
    await bot.store.unconfined.save({ scopeId, by: { id, name }, at: bot.clock.now() });
    await postCard(bot.poster, place, {
      key: offerKeyOf(scopeId),
      text: `🔓 ${quote(name, 60)} chose **Run unconfined**. Until the sandbox can start, ${UNCONFINED_MEANS}. Triggers still refuse.`,
      buttons: [],
    });
    return { reply: "New work here runs unconfined. If something was refused, ask for it again." };
  },
};
