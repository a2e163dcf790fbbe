import { count, quote } from "../../src/base/text.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { offerKeyOf, UNCONFINED_MEANS } from "../../src/domain/unconfined.ts";
import { postCard } from "../../src/transport/cards.ts";

/** Answers `unconfinedOffer`, for a scope of any kind. The channel sees who chose it. */
export const runUnconfined: Component = {
  does: "sandbox.run-unconfined",
  movesMessage: true,
  async run({ bot, member: { id, name }, place }, _, [scopeId = ""]) {
    await bot.store.unconfined.save({ scopeId, by: { id, name }, at: bot.clock.now() });
    await postCard(bot.poster, place, {
      key: offerKeyOf(scopeId),
      text: `🔓 ${quote(name, 60)} chose **Run unconfined**. Until the sandbox can start, ${UNCONFINED_MEANS}. Triggers still refuse.`,
      buttons: [],
    });
    const started = await bot.sessions.held.release(bot, offerKeyOf(scopeId));
    const next =
      started > 0 ? `Started ${count(started, "waiting request")}.` : "If something was refused, ask for it again.";
    return { reply: `New work here runs unconfined, which \`/rules remove\` takes back. ${next}` };
  },
};
