import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { ACCESS_LEVELS } from "../../src/domain/access-grant.ts";
import { A_LEVEL, describeFixed, type Holder, holdersOf } from "./holders.ts";

const bare = (name: string): string => name.replace(/^@/, "").toLowerCase();

/** By a mention, an id, or the name that a grant has. */
function holdersMeant(holders: Holder[], typed: string): Holder[] {
  const text = unquote(typed);
  const named = holders.filter(({ source }) => source.kind === "grant" && bare(source.grant.name) === bare(text));
  if (new Set(named.map(({ id }) => id)).size > 1)
    throw new Refusal(`Several are called ${quote(text, 40)}. Pick one of the suggestions.`);
  const id = /^(?:<@[!&]?)?(\d+)>?$/.exec(text)?.[1] ?? named[0]?.id;
  return holders.filter((holder) => holder.id === id);
}

export const remove = defineAction({
  name: "remove",
  description: "Take back what /access add gave",
  does: "access.change",
  options: {
    // Text, because Discord's picker offers no role that was deleted.
    who: {
      type: "string",
      description: "A user or a role",
      required: true,
      suggest: async ({ bot: { access } }) => [
        ...new Map(access.grants.map(({ id, name, kind }) => [id, { name: `${name} (${kind})`, value: id }])).values(),
      ],
    },
    as: { type: "string", description: "Only this right (default: both)", choices: ACCESS_LEVELS },
  },
  async run({ bot }, { who, as }) {
    const holders = holdersMeant(holdersOf(bot), who).filter((holder) => !as || holder.as === as);
    const grants = holders.flatMap(({ source }) => (source.kind === "grant" ? source.grant : []));
    const fixed = holders.flatMap((holder) => describeFixed(holder) ?? []);
    if (grants.length === 0)
      throw new Refusal(
        fixed.join("\n") || `${quote(who, 40)} was not added${as ? ` as ${as}` : ""}. \`/access list\` shows who was.`,
      );

    await bot.store.accessGrants.remove(grants);
    await bot.access.loadGrants();
    const took = (level: string): boolean => grants.some((grant) => grant.as === level);
    return [
      `Removed ${holders[0]?.mention} as ${grants.map((grant) => A_LEVEL[grant.as]).join(" and ")}.`,
      ...fixed,
      ...(took("member") ? ["Work that is under way goes on, and so does access through another role or entry."] : []),
      ...(took("approver") && bot.access.approvers.length === 0
        ? ["No approver is left, so every member may approve again."]
        : []),
    ].join("\n");
  },
});
