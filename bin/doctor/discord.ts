import type { Settings } from "../../src/config/settings.ts";
import type { Application } from "../../src/discord/application.ts";
import { type Grant, Inspection, inviteLink, missingPermissions } from "../../src/discord/inspection.ts";
import { HAS_ENDPOINT, NO_INTENT, NO_TOKEN } from "../../src/discord/set-up-problems.ts";
import { quote } from "../../src/text.ts";
import { type Findings, fail, ok, skip, warn } from "./finding.ts";

export async function* checkDiscord({ env, config }: Settings): Findings {
  if (!env.DISCORD_TOKEN) {
    return yield env.DATABASE_URL ? skip("There is no DISCORD_TOKEN, and a worker needs none.") : fail(NO_TOKEN);
  }
  const discord = new Inspection(env.DISCORD_API_URL, env.DISCORD_TOKEN);
  const application = await discord.application();
  yield ok(`The token belongs to ${quote(application.name)}.`);
  yield application.readsMessages ? ok("The Message Content intent is on.") : fail(NO_INTENT);
  if (application.hasEndpoint) yield fail(HAS_ENDPOINT);

  const { guilds } = config.channels.discord;
  const servers = await discord.servers();
  const invite = `Invite it with ${inviteLink(application)}`;
  if (servers.length === 0) yield warn(`The bot is in no server. ${invite}`);
  for (const id of Object.keys(guilds ?? {})) {
    if (servers.some((server) => server.id === id)) continue;
    yield fail(`channels.discord.guilds names ${id}, a server that the bot is not in. ${invite}`);
  }
  for (const server of servers) {
    const served = guilds ? guilds[server.id] : { channels: {} };
    if (served) yield* checkServer(discord, application, server, Object.keys(served.channels));
    else yield skip(`${quote(server.name)} is not in channels.discord.guilds, so Bobbin ignores it.`);
  }
}

async function* checkServer(discord: Inspection, application: Application, server: Grant, named: string[]): Findings {
  const name = quote(server.name);
  const channels = await discord.channels(server, application.botId);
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
    if (!channel) yield fail(`The config names the channel ${id}, which ${name} does not have. Copy its id again.`);
    else if (missing)
      yield fail(`In ${quote(`#${channel.name}`)} the bot lacks ${missing}. See Edit Channel > Permissions.`);
  }
}
