import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { hostCardKey } from "../../src/host/rules/host-rules.ts";
import { postCard } from "../../src/transport/cards.ts";

export const allowHost: Component = {
  does: "sandbox.allow-host",
  async run({ bot, member, place }, _, [offerId = ""]) {
    const offer = await bot.store.rules.findOffer(offerId);
    if (!offer) throw new Refusal("This button has lapsed. Add the host to `sandbox.network` in the config.");
    const by = { id: member.id, name: member.name };
    await bot.store.rules.save({ ...offer, by, at: bot.clock.now() });
    await postCard(bot.poster, place, {
      key: hostCardKey(offer.id),
      text: `<@${by.id}> allowed ${quote(offer.command)}, so what needed it can be tried again.`,
      buttons: [],
      inPlace: true,
    });
    return { reply: `Allowed ${quote(offer.command)}. \`/rules remove\` takes that back.` };
  },
};
