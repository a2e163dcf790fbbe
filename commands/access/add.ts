import { Refusal } from "../../src/base/errors.ts";
import { mentionOf } from "../../src/discord/access.ts";
import type { Bot } from "../../src/discord/bot.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { ACCESS_LEVELS, type AccessGrant } from "../../src/domain/access-grant.ts";
import { A_LEVEL, holdersOf } from "./holders.ts";

const MOST_NAMED = 20;

const holdersOfRole = ({ id, guildId }: AccessGrant): string =>
  id === guildId ? "Everybody in this server, now or later," : "Whoever has this role";

function meaningForMember({ access }: Bot, grant: AccessGrant): string[] {
  const may =
    grant.kind === "role"
      ? `${holdersOfRole(grant)} can start agents here`
      : "They can start agents in every server that Bobbin serves, and in DMs";
  return [
    `${may}, at your cost. Outside the sandbox, that is like a shell on Bobbin's machine.`,
    ...(access.approvers.length === 0 ? ["No approver is named, so they approve their own commands."] : []),
  ];
}

function meaningForApprover(bot: Bot, grant: AccessGrant): string[] {
  const { id, kind, guildId } = grant;
  const members = holdersOf(bot).filter(({ as }) => as === "member");
  const lines = [
    `${kind === "role" ? holdersOfRole(grant) : "They"} can decide which commands run on Bobbin's machine, and which changes ship.`,
  ];
  if (!members.some((member) => member.id === id)) lines.push("To start agents too, they must also be a member.");
  const others = [...new Set(members.filter((member) => member.id !== id).map(({ mention }) => mention))];
  if (bot.access.approvers.length > 1 || others.length === 0 || id === guildId) return lines;
  const named = others.slice(0, MOST_NAMED).join(", ") + (others.length > MOST_NAMED ? " and more" : "");
  const unless = kind === "role" ? ", unless they have this role" : "";
  return [...lines, `Until now every member could approve. These no longer can${unless}: ${named}.`];
}

export const add = defineAction({
  name: "add",
  description: "Let a user or a role use Bobbin, or answer approvals",
  does: "access.change",
  options: {
    who: { type: "mentionable", description: "A user or a role", required: true },
    as: {
      type: "string",
      description: "member (default) starts agents; approver answers approvals",
      choices: ACCESS_LEVELS,
    },
  },
  async run({ bot, member, place }, { who: { id, kind, name, isBot }, as = "member" }) {
    if (isBot) throw new Refusal("Bobbin never answers a bot. Choose a person or a role.");
    const mention = mentionOf(bot, id, kind);
    if (holdersOf(bot).some((holder) => holder.id === id && holder.as === as))
      throw new Refusal(`${mention} is ${A_LEVEL[as]} already. \`/access list\` shows why.`);

    const guildId = kind === "role" ? place.guildId : undefined;
    const grant = { id, kind, name, as, guildId, addedBy: member.id, at: bot.clock.now() };
    await bot.store.accessGrants.save(grant);
    await bot.access.loadGrants();
    const meaning = as === "member" ? meaningForMember(bot, grant) : meaningForApprover(bot, grant);
    return [`${mention} is now ${A_LEVEL[as]}.`, ...meaning].join("\n");
  },
});
