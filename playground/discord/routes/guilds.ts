import type { RESTAPIPartialCurrentUserGuild } from "discord-api-types/v10";
import { refusal } from "../errors.ts";
import { guildPayload } from "../guilds.ts";
import { canView, guildPermissions } from "../permissions.ts";
import type { Routes } from "../router.ts";
import type { World } from "../world.ts";

export function guildRoutes(world: World): Routes {
  return {
    "GET /users/@me/guilds": (): RESTAPIPartialCurrentUserGuild[] =>
      [...world.guilds.values()].map((guild) => ({
        id: guild.id,
        name: guild.name,
        icon: null,
        banner: null,
        owner: false,
        features: [],
        permissions: guildPermissions(guild, world.bot.id).toString(),
      })),
    "GET /guilds/:id": (_, id) => guildPayload(world.guild(id)),
    "GET /guilds/:id/roles": (_, id) => [...world.guild(id).roles.values()],
    // https://discord.com/developers/docs/resources/channel#channel-object-obfuscated-channels
    "GET /guilds/:id/channels": (_, id) =>
      [...world.guild(id).channels].filter((channel) => canView(channel, world.bot.id)).map(({ data }) => data),
    "GET /guilds/:id/members/:user": (_, id, userId) => {
      const member = world.guild(id).members.get(userId);
      if (!member) throw refusal("unknownMember");
      return member;
    },
  };
}
