import {
  type APIApplication,
  type APITeam,
  ApplicationFlags,
  TeamMemberMembershipState,
  TeamMemberRole,
} from "discord-api-types/v10";
import { NO_FLAGS } from "./model.ts";
import type { World } from "./world.ts";

const TEAM_ID = "900000000000000000";

export function applicationPayload(world: World): APIApplication {
  const { bot, owner, options, teamRoles } = world;
  // An unverified application gets the "limited" flag when its owner switches the intent on.
  const flags = options.messageContentIntent ? ApplicationFlags.GatewayMessageContentLimited : NO_FLAGS;
  const team: APITeam = {
    id: TEAM_ID,
    name: "Team",
    icon: null,
    owner_user_id: owner.id,
    members: [[owner.id, TeamMemberRole.Admin] as const, ...teamRoles].map(([id, role]) => ({
      user: world.user(id),
      team_id: TEAM_ID,
      role,
      membership_state: TeamMemberMembershipState.Accepted,
      permissions: ["*"],
    })),
  };
  return {
    id: bot.id,
    name: bot.username,
    bot,
    // A team's application names a placeholder user as its owner.
    owner: options.team ? { ...owner, id: TEAM_ID, username: `team${TEAM_ID}` } : owner,
    team: options.team ? team : null,
    flags,
    flags_new: String(flags),
    bot_public: false,
    bot_require_code_grant: options.requireCodeGrant,
    description: "",
    icon: null,
    interactions_endpoint_url: null,
    summary: "",
    verify_key: "0".repeat(64),
  };
}
