import { quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import { Inspection } from "../../src/discord/inspection.ts";
import { TrialThread } from "../../src/discord/trial-thread.ts";
import { type Finding, type Findings, fail, failureOf, ok, skip } from "./finding.ts";

export async function* tryChannel({ env, config }: Settings, channelId: string): Findings {
  if (!env.DISCORD_TOKEN) return yield skip("It needs DISCORD_TOKEN.");
  const discord = new Inspection(env.DISCORD_API_URL, env.DISCORD_TOKEN);
  const { botId } = await discord.application();
  const channel = await discord.channel(channelId);
  const name = quote(`#${channel.name}`);
  const server = (await discord.servers()).find(({ id }) => id === channel.guild_id);
  const grant = server && (await discord.channels(server, botId)).find(({ id }) => id === channelId);
  if (!grant) return yield fail(`${name} is not among the channels of the bot's servers. Invite the bot there.`);
  const { guilds } = config.channels.discord;
  if (guilds && !guilds[server.id]) {
    yield fail(`Bobbin ignores ${name}. Add its server, "${server.id}", to channels.discord.guilds.`);
  }

  const thread = new TrialThread(env.DISCORD_API_URL, env.DISCORD_TOKEN, channel, grant);
  const opened = await step(`Open a thread in ${name}`, thread.open());
  yield opened;
  if (opened.verdict !== "ok") return yield skip("The other steps need the thread.");
  if (thread.cannotAnswerMentions) {
    yield fail(`The bot cannot answer a mention in ${name}. Give it Send Messages, under Edit Channel > Permissions.`);
  }
  const posted = await step("Post a message", thread.post());
  yield posted;
  if (posted.verdict === "ok") {
    yield await step("Edit it", thread.edit());
    yield await step("Upload a file", thread.upload());
    yield await step("Add a reaction", thread.react());
    yield await step("Read the history", thread.readHistory());
  } else {
    yield skip("Editing, uploading, reacting and reading the history need a message.");
  }
  yield await step("Archive the thread", thread.archive());
}

function step(name: string, work: Promise<void>): Promise<Finding> {
  return work.then(
    () => ok(`${name}.`),
    (error: unknown) => fail(`${name}: ${failureOf(error).text}`),
  );
}
