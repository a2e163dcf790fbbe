import type { Context } from "../../src/discord/interactions/command.ts";
import type { Offer, OfferedCommand } from "../../src/discord/interactions/offer.ts";
import type { Session } from "../../src/domain/session.ts";

/** Where somebody is, and what they are there. */
export interface Here {
  mayPrompt: boolean;
  /** The session that the thread is bound to. */
  session?: Session;
  places: Record<NonNullable<Offer["usedIn"]>, boolean>;
  roles: Record<NonNullable<Offer["usedBy"]>, boolean>;
}

export async function hereOf({ bot: { access, bindings, sessions }, place, member }: Context): Promise<Here> {
  const binding = bindings.at(place.channelId);
  const session = binding && (await sessions.records.get(binding.sessionKey));
  return {
    mayPrompt: access.mayPrompt(member, place),
    session,
    places: {
      anywhere: true,
      channel: !session,
      thread: session !== undefined,
      "coding-agent": session?.acp !== undefined,
      worktree: session?.worktree !== undefined,
    },
    roles: {
      owner: access.isOwner(member.id),
      approver: access.mayApprove(member, place),
      "thread-manager": binding ? access.managesThread(member, binding) : member.managesServer,
    },
  };
}

/** A line of mentions for each group, then one for the commands that stand alone. */
export function offeredLines(commands: OfferedCommand[], here: Here, ids: Map<string, string>): string[] {
  const isOffered = ({ usedIn = "anywhere", usedBy }: Offer): boolean =>
    here.places[usedIn] && (usedBy ? here.roles[usedBy] : here.mayPrompt);
  const mention = (name: string, line = name): string =>
    ids.has(name) ? `</${line}:${ids.get(name)}>` : `\`/${line}\``;

  const groups = commands.filter((command) => "actions" in command);
  const alone = commands.filter((command) => !("actions" in command) && isOffered(command));
  const lines = groups.map((group) =>
    group.actions
      .filter(({ usedIn = group.usedIn, usedBy = group.usedBy }) => isOffered({ usedIn, usedBy }))
      .map(({ name }) => mention(group.name, `${group.name} ${name}`)),
  );
  return [...lines, alone.map(({ name }) => mention(name))].map((line) => line.join(" ")).filter(Boolean);
}
