import {
  ApplicationFlags,
  DiscordAPIError,
  type REST,
  Routes,
  TeamMemberMembershipState,
  TeamMemberRole,
} from "discord.js";
import { z } from "zod";
import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { BAD_TOKEN } from "./set-up-problems.ts";

export class BadToken extends Refusal {
  constructor() {
    super(BAD_TOKEN);
  }
}

export interface Application {
  id: string;
  name: string;
  botId: string;
  /** Whether the Message Content intent is on. */
  readsMessages: boolean;
  /** Discord sends commands and clicks to an address of the owner's, and so not to the gateway. */
  hasEndpoint: boolean;
  /** Adding the bot to a server takes an OAuth2 exchange, which a plain invite link does not make. */
  needsCodeGrant: boolean;
  /** The owner, or the team's owner. */
  ownerId?: string;
  /** The owner, or those of the team who may change the application. */
  ownerIds: string[];
}

/** An application that Discord has not verified gets the limited one. */
const MESSAGE_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

// https://discord.com/developers/docs/topics/teams#team-member-roles
const OWNING_ROLES: unknown[] = [TeamMemberRole.Admin, TeamMemberRole.Developer];

const user = z.object({ id: z.string() });
const teamMember = z.object({ user, membership_state: z.number(), role: z.string().optional() });
const applicationSchema = z.object({
  id: z.string(),
  name: z.string().default("Bobbin"),
  flags: z.number().default(0),
  interactions_endpoint_url: z.string().nullish(),
  bot_require_code_grant: z.boolean().default(false),
  bot: user.optional(),
  owner: user.nullish(),
  team: z.object({ owner_user_id: z.string(), members: z.array(teamMember) }).nullish(),
});

export function parseApplication(answer: unknown): Application {
  const parsed = applicationSchema.safeParse(answer);
  if (!parsed.success) throw new Refusal("The answer at DISCORD_API_URL is not Discord's. Correct or unset it.");
  const { id, name, flags, bot, owner, team, interactions_endpoint_url, bot_require_code_grant } = parsed.data;
  const ownerId = team?.owner_user_id ?? owner?.id;
  const members = team?.members.filter(
    ({ membership_state, role }) =>
      membership_state === TeamMemberMembershipState.Accepted && OWNING_ROLES.includes(role),
  );
  const ownerIds = [...new Set([ownerId ?? [], members?.map((member) => member.user.id) ?? []].flat())];
  return {
    id,
    name,
    botId: bot?.id ?? id,
    readsMessages: (flags & MESSAGE_CONTENT) !== 0,
    hasEndpoint: Boolean(interactions_endpoint_url),
    needsCodeGrant: bot_require_code_grant,
    ownerId,
    ownerIds,
  };
}

/** `attempt` decides what an outage means: the bot waits, while a check fails. */
export async function fetchApplication(
  rest: REST,
  attempt: (request: () => Promise<unknown>) => Promise<unknown> = (request) => request(),
): Promise<Application> {
  try {
    return parseApplication(await attempt(() => rest.get(Routes.oauth2CurrentApplication())));
  } catch (error) {
    if (!(error instanceof DiscordAPIError)) throw error;
    if (error.status === 401) throw new BadToken();
    throw new Refusal(`Discord answered with HTTP ${error.status}: ${quote(error.message)}. Check DISCORD_API_URL.`);
  }
}
