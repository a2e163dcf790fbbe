// The least that a Discord bot with a model can be: no storage, no access checks, no history.
import { Client, Events, GatewayIntentBits as Intent } from "discord.js";

const { DISCORD_TOKEN, DISCORD_API_URL, MODEL_URL } = process.env;
const client = new Client({
  intents: [Intent.Guilds, Intent.GuildMessages, Intent.MessageContent],
  rest: { api: DISCORD_API_URL },
});

client.on(Events.MessageCreate, async ({ author, channel, content }) => {
  if (author.bot || !channel.isThread()) return;
  const body = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content }] });
  const events = await (await fetch(`${MODEL_URL}/chat/completions`, { method: "POST", body })).text();
  const pieces = [...events.matchAll(/^data: (\{.*)$/gm)].map(
    ([, json = ""]) => JSON.parse(json).choices[0].delta.content,
  );
  await channel.send(pieces.join(""));
});
client.once(Events.ClientReady, async ({ application }) => {
  await application.commands.set([{ name: "ping", description: "Does nothing" }]);
  console.log("The floor bot is online.");
});
await client.login(DISCORD_TOKEN);
