import type { APIGatewayBotInfo } from "discord-api-types/v10";
import { z } from "zod";
import { applicationPayload } from "../application.ts";
import { openDirectChannel } from "../channels.ts";
import { parseForm, refusal } from "../errors.ts";
import type { Routes } from "../router.ts";
import { commandList } from "../schemas/commands.ts";
import { snowflake } from "../schemas/fields.ts";
import type { World } from "../world.ts";

const directChannelBody = z.object({ recipient_id: snowflake });

export function applicationRoutes(world: World, gatewayUrl: string): Routes {
  const requireOwnApplication = (id: string): void => {
    if (id !== world.bot.id) throw refusal("missingAccess");
  };
  return {
    "GET /gateway/bot": (): APIGatewayBotInfo => ({
      url: gatewayUrl,
      shards: 1,
      // Never counted down, so that a test can restart the bot as often as it likes.
      session_start_limit: { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 },
    }),
    "GET /users/@me": () => world.bot,
    "GET /users/:id": (_, id) => world.user(id),
    "POST /users/@me/channels": ({ body }) =>
      openDirectChannel(world, world.user(parseForm(directChannelBody, body).recipient_id)).data,
    "GET /applications/@me": () => applicationPayload(world),
    "GET /oauth2/applications/@me": () => applicationPayload(world),
    "GET /applications/:id/commands": (_, id) => {
      requireOwnApplication(id);
      return world.commands;
    },
    "PUT /applications/:id/commands": ({ body }, id) => {
      requireOwnApplication(id);
      const definitions = parseForm(commandList, body);
      if (definitions.length > 100) throw refusal("tooManyCommands");
      world.commands = definitions.map((definition) => ({
        ...definition,
        id: world.commands.find(({ name }) => name === definition.name)?.id ?? world.nextId(),
        application_id: id,
        version: world.nextId(),
      }));
      world.changed();
      return world.commands;
    },
  };
}
