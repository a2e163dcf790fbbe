import { quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import type { Application } from "../../src/discord/application.ts";
import {
  type Grant,
  Inspection,
  inviteLink,
  mayPingAnyRole,
  missingPermissions,
} from "../../src/discord/inspection.ts";
import { HAS_ENDPOINT, NEEDS_CODE_GRANT, NO_INTENT, NO_TOKEN } from "../../src/discord/set-up-problems.ts";
import { type Finding, type Findings, fail, failureOf, ok, skip, warn } from "./finding.ts";
import { checkTaskChannels } from "./task-channels.ts";

export async function* checkDiscord({ env, config }: Settings): Findings {
  if (!env.DISCORD_TOKEN) {
    return yield env.DATABASE_URL ? skip("There is no DISCORD_TOKEN, and a worker needs none.") : fail(NO_TOKEN);
  }
  const discord = new Inspection(env.DISCORD_API_URL, env.DISCORD_TOKEN);
  const application = await discord.application();
  yield ok(`The token belongs to ${quote(application.name)}.`);
  yield application.readsMessages ? ok("The Message Content intent is on.") : fail(NO_INTENT);
  if (application.hasEndpoint) yield fail(HAS_ENDPOINT);

  const { guilds, approvers } = config.channels.discord;
  const servers = await discord.servers();
  // A bot that is in its server already works all the same.
  if (application.needsCodeGrant) yield (servers.length === 0 ? fail : warn)(NEEDS_CODE_GRANT);
  const invite = `Invite it with ${inviteLink(application)}`;
  if (servers.length === 0) yield warn(`The bot is in no server. ${invite}`);
  for (const id of Object.keys(guilds ?? {})) {
    if (servers.some((server) => server.id === id)) continue;
    yield fail(`channels.discord.guilds names ${id}, a server that the bot is not in. ${invite}`);
  }
  const servedChannels: Grant[] = [];
  for (const server of servers) {
    const served = guilds ? guilds[server.id] : { channels: {} };
    if (served) {
      const channels = await discord.channels(server, application.botId);
      servedChannels.push(...channels);
      yield* checkServer(discord, application, server, channels, Object.keys(served.channels));
      if (!channels.every(mayPingAnyRole)) yield* checkApprovers(discord, server, approvers);
    } else {
      yield skip(`${quote(server.name)} is not in channels.discord.guilds, so Bobbin ignores it.`);
    }
  }
  yield* checkTaskChannels(discord, config, servedChannels);
}

async function* checkServer(
  discord: Inspection,
  application: Application,
  server: Grant,
  channels: Grant[],
  named: string[],
): Findings {
  const name = quote(server.name);
  const lacking = missingPermissions(server);
  if (lacking.length === 0) {
    yield ok(`In ${name} the bot has every permission that it needs.`);
  } else {
    const text = `In ${name} the bot lacks ${lacking.join(", ")}. Change its role, or invite it again with ${inviteLink(application)}`;
    // A server may grant them channel by channel.
    yield channels.some((channel) => missingPermissions(channel).length === 0) ? warn(text) : fail(text);
  }
  for (const id of named) {
    const channel = channels.find((each) => each.id === id);
    const missing = channel ? missingPermissions(channel).join(", ") : "";
    if (!channel) yield await explainUnlisted(discord, name, id);
    else if (missing)
      yield fail(`In ${quote(`#${channel.name}`)} the bot lacks ${missing}. See Edit Channel > Permissions.`);
  }
}

async function explainUnlisted(discord: Inspection, serverName: string, id: string): Promise<Finding> {
  const cause = await discord.channel(id).then(
    ({ name, guild_id }) => `${quote(`#${name}`)} is in the server ${guild_id}. Move its entry there.`,
    (error: unknown) => failureOf(error).text,
  );
  return fail(`The config names the channel ${id} in ${serverName}. ${cause}`);
}

async function* checkApprovers(discord: Inspection, server: Grant, approvers: string[]): Findings {
  for (const role of await discord.unmentionableRoles(server, approvers)) {
    yield warn(
      `In ${quote(server.name)} approvals cannot ping the approver role ${quote(role)}. Under Server Settings > Roles, turn on its "Allow anyone to @mention this role".`,
    );
  }
}
