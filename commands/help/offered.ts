import type { Context } from "../../src/discord/interactions/command.ts";
import type { Offer, OfferedAction, OfferedCommand } from "../../src/discord/interactions/offer.ts";
import { namesIn } from "../../src/domain/actions.ts";
import { couldBeAllowed, isAllowed, need } from "../../src/domain/rights.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionHere } from "../../src/sessions/reach.ts";

/** A person's location, and their roles there. */
export interface Here {
  mayPrompt: boolean;
  /** The session that the thread is bound to. */
  session?: Session;
  places: Record<NonNullable<Offer["usedIn"]>, boolean>;
  /** Whether the table of actions lets them use it. */
  isOffered(action: OfferedAction): boolean;
}

export async function hereOf(context: Context): Promise<Here> {
  const { bot, place, member } = context;
  const session = await sessionHere(context);
  const isBound = bot.bindings.at(place.channelId) !== undefined;
  const standing = bot.access.standingOf(member, place);
  return {
    mayPrompt: standing.roles.member,
    session: isBound ? session : undefined,
    places: {
      anywhere: true,
      channel: !isBound,
      thread: isBound,
      "coding-agent": isBound && session.acp !== undefined,
      worktree: isBound && session.worktree !== undefined,
    },
    isOffered({ does, actsOnChoice }) {
      const rows = namesIn(does);
      if (actsOnChoice) return couldBeAllowed(standing, rows[0]);
      return rows.some((action) => isAllowed(standing, { ...need(action, session), author: member.id }));
    },
  };
}

/** A line of mentions for each group, then one for the commands that stand alone. */
export function offeredLines(commands: OfferedCommand[], here: Here, ids: Map<string, string>): string[] {
  const isOffered = (action: OfferedAction, group?: Offer): boolean =>
    here.places[action.usedIn ?? group?.usedIn ?? "anywhere"] && here.isOffered(action);
  const mention = (name: string, line = name): string =>
    ids.has(name) ? `</${line}:${ids.get(name)}>` : `\`/${line}\``;

  const groups = commands.filter((command) => "actions" in command);
  const alone = commands.filter((command) => !("actions" in command) && isOffered(command));
  const lines = groups.map((group) =>
    group.actions
      .filter((action) => isOffered(action, group))
      .map(({ name }) => mention(group.name, `${group.name} ${name}`)),
  );
  return [...lines, alone.map(({ name }) => mention(name))].map((line) => line.join(" ")).filter(Boolean);
}
