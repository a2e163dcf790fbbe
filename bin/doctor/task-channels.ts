import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import type { Config } from "../../src/config/schema.ts";
import { hasThreads, type ServerChannel } from "../../src/discord/channel-lookup.ts";
import { type Grant, type Inspection, missingPermissions, type Needed } from "../../src/discord/inspection.ts";
import { type Findings, fail, failureOf, ok } from "./finding.ts";

const TO_START: Needed[] = ["ViewChannel", "SendMessages", "CreatePublicThreads", "SendMessagesInThreads"];

/** With a wrong id a project or a trigger just never starts, and Discord shows nothing. `served` are all channels. */
export async function* checkTaskChannels(discord: Inspection, config: Config, served: Grant[]): Findings {
  function requireUsable(channel: ServerChannel): void {
    const name = quote(`#${channel.name}`);
    const grant = served.find(({ id }) => id === channel.id);
    if (!hasThreads(channel)) throw new Refusal(`${name} can have no threads. Give a text channel or a forum.`);
    if (!grant) throw new Refusal(`${name} is in a server that is not in channels.discord.guilds. Add it there.`);
    const missing = missingPermissions(grant, TO_START).join(", ");
    if (missing) throw new Refusal(`In ${name} the bot lacks ${missing}. See Edit Channel > Permissions.`);
  }

  for (const [project, { channels }] of Object.entries(config.projects)) {
    for (const id of channels) {
      try {
        requireUsable(await discord.channel(id));
      } catch (error) {
        yield fail(`projects.${project}.channels: ${failureOf(error).text}`);
      }
    }
  }
  for (const [index, { channel: id, owner }] of config.triggers.entries()) {
    try {
      const channel = await discord.channelOrParent(id);
      requireUsable(channel);
      if (!(await discord.hasMember(channel.guild_id, owner)))
        throw new Refusal(`Its \`owner\` ${owner} is not in that server. Right-click them and choose Copy User ID.`);
      yield ok(`triggers.${index} can start tasks in ${quote(`#${channel.name}`)}.`);
    } catch (error) {
      yield fail(`triggers.${index}: ${failureOf(error).text}`);
    }
  }
}
