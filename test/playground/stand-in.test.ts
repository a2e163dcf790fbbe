import { once } from "node:events";
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIMessage,
  ButtonStyle,
  ChannelType,
  Client,
  ComponentType,
  Events,
  GatewayIntentBits as Intent,
  type Interaction,
  type Message,
  MessageFlags,
  MessageType,
  Partials,
  PermissionFlagsBits as Permission,
  REST,
  Routes,
  SlashCommandBuilder,
  SnowflakeUtil,
  Team,
  TextInputStyle,
} from "discord.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DiscordStandIn, type StandInOptions } from "../../playground/discord/stand-in.ts";
import { eventually } from "../support/eventually.ts";

const WITHOUT_CONTENT = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages;
const INTENTS = WITHOUT_CONTENT | Intent.MessageContent;

const JOB = new SlashCommandBuilder()
  .setName("job")
  .setDescription("Jobs")
  .addSubcommand((start) =>
    start
      .setName("start")
      .setDescription("Starts one")
      .addStringOption((task) => task.setName("task").setDescription("Task").setRequired(true).setAutocomplete(true))
      .addStringOption((mode) => mode.setName("mode").setDescription("Mode").addChoices({ name: "run", value: "run" }))
      .addAttachmentOption((file) => file.setName("file").setDescription("File")),
  )
  .toJSON();

async function start(options?: StandInOptions): Promise<DiscordStandIn> {
  const discord = await DiscordStandIn.start(options);
  onTestFinished(() => discord.close());
  return discord;
}

function newClient(discord: DiscordStandIn, intents: number = INTENTS): Client {
  const client = new Client({
    intents,
    partials: [Partials.Channel],
    rest: { api: discord.apiUrl, retries: 0 },
    // discord.js would wait 5 s before the same client identifies again.
    ws: { buildIdentifyThrottler: () => ({ waitForIdentify: () => Promise.resolve() }) },
  });
  onTestFinished(() => client.destroy());
  return client;
}

async function connect(discord: DiscordStandIn, intents?: number) {
  const client = newClient(discord, intents);
  const heard: Message[] = [];
  client.on(Events.MessageCreate, (message) => heard.push(message));
  await Promise.all([once(client, Events.ClientReady), client.login(discord.token)]);
  await client.rest.put(Routes.applicationCommands(discord.botId), { body: [JOB] });
  await discord.online();
  const general = client.channels.cache.get(discord.general);
  if (general?.type !== ChannelType.GuildText) throw new Error("The general channel is missing");
  const send = (channelId: string, body: object) =>
    client.rest.post(Routes.channelMessages(channelId), { body }) as Promise<APIMessage>;
  const nextInteraction = () => new Promise<Interaction>((resolve) => client.once(Events.InteractionCreate, resolve));
  return { discord, client, general, heard, send, nextInteraction };
}

async function setUp(options?: StandInOptions) {
  return connect(await start(options));
}

async function runCommand({ discord, nextInteraction }: Awaited<ReturnType<typeof setUp>>, options = {}) {
  const reply = discord.owner.command(discord.general, "job start", { task: "x", ...options });
  const interaction = await nextInteraction();
  if (!interaction.isChatInputCommand()) throw new Error("Not a command");
  return { reply, interaction };
}

function buttons(...labels: string[]): APIActionRowComponent<APIButtonComponent> {
  return {
    type: ComponentType.ActionRow,
    components: labels.map((label) => ({
      type: ComponentType.Button,
      style: ButtonStyle.Primary,
      label,
      custom_id: label,
    })),
  };
}

async function refused(request: Promise<unknown>, code: number): Promise<void> {
  await expect(request).rejects.toMatchObject({ code });
}

describe("logging in", () => {
  it("shows the application's owner or team", async () => {
    const solo = await setUp();
    expect((await solo.client.application?.fetch())?.owner?.id).toBe(solo.discord.owner.id);
    const { client, discord } = await setUp({ team: true });
    const team = (await client.application?.fetch())?.owner;
    expect(team instanceof Team && team.members.has(discord.owner.id)).toBe(true);
  });

  it("refuses a bad token and a disallowed intent", async () => {
    const discord = await start({ messageContentIntent: false });
    await expect(newClient(discord).login("wrong")).rejects.toMatchObject({ code: "TokenInvalid" });
    await expect(newClient(discord).login(discord.token)).rejects.toThrow(/disallowed intents/);
  });

  it("lists only the active threads that the bot can see, among 10,000", async () => {
    const discord = await start();
    const parentId = discord.general;
    for (let index = 0; index < 9998; index++) discord.addThread({ parentId, name: "old", archived: true });
    discord.addThread({ parentId, name: "secret", private: true, withBot: false });
    const active = discord.addThread({ parentId, name: "active" });
    const last = discord.owner.say(active, "hello");
    const { general } = await connect(discord);
    expect(general.threads.cache.map(({ id, lastMessageId }) => [id, lastMessageId])).toEqual([[active, last.id]]);
    const page = await general.threads.fetchArchived({ limit: 100 });
    expect([page.threads.size, page.hasMore]).toEqual([100, true]);
  });

  it("hides content without the intent, except in mentions and DMs", async () => {
    const { discord, heard } = await connect(await start(), WITHOUT_CONTENT);
    discord.owner.say(discord.general, "hidden");
    discord.owner.say(discord.general, `<@${discord.botId}>`);
    discord.owner.say(discord.owner.dm(), "direct");
    await eventually(() => expect(heard.map(({ content }) => content)).toEqual(["", `<@${discord.botId}>`, "direct"]));
  });
});

describe("messages", () => {
  it("delivers replies, long pastes and forwards, with ids that carry the time", async () => {
    const { discord, general, heard } = await setUp();
    const question = await general.send("Well?");
    const before = Date.now();
    discord.owner.say(general.id, "x".repeat(2001), { replyTo: question.id });
    discord.owner.say(general.id, "", { forward: { content: "old", files: [{ name: "a", data: "", broken: true }] } });
    await eventually(() => expect(heard).toHaveLength(3));
    const [, paste, forward] = heard;
    expect(SnowflakeUtil.timestampFrom(paste?.id ?? "0")).toBeGreaterThanOrEqual(before);
    expect(paste?.mentions.repliedUser?.id).toBe(discord.botId);
    expect(await (await fetch(paste?.attachments.first()?.url ?? "")).text()).toHaveLength(2001);
    const snapshot = forward?.messageSnapshots.first();
    expect(snapshot?.content).toBe("old");
    expect((await fetch(snapshot?.attachments.first()?.url ?? "")).status).toBe(404);
  });

  it("enforces the limits", async () => {
    const { general, send } = await setUp();
    await general.send("🧵".repeat(2000));
    await refused(general.send("x".repeat(2001)), 50035);
    await refused(general.send(" \n"), 50006);
    await refused(send(general.id, { content: "x", nonce: "n".repeat(26) }), 50035);
    await refused(send(general.id, { components: [buttons(..."abcdef")] }), 50035);
    await refused(send(general.id, { components: [buttons("a"), buttons("a")] }), 50035);
    await refused(send(general.id, { components: [buttons("a".repeat(81))] }), 50035);
    await refused(send(general.id, { content: "x", components: [buttons("a")], flags: 32768 }), 50035);
    await refused(general.send({ files: Array.from({ length: 11 }, () => Buffer.from("x")) }), 30015);
    await refused(general.send({ files: [Buffer.alloc(10 * 1024 * 1024 + 1)] }), 40005);
  });

  it("records files, versions, reactions and who was pinged", async () => {
    const { discord, general } = await setUp();
    const sent = await general.send({
      content: `@everyone <@${discord.owner.id}>`,
      allowedMentions: { parse: [] },
      files: [{ name: "answer.md", attachment: Buffer.from("# Hi") }],
    });
    const [stored] = discord.messages(general.id);
    expect(stored?.pinged).toEqual([]);
    await sent.edit("@here");
    await sent.react("⏳");
    expect(stored).toMatchObject({
      pinged: ["everyone"],
      versions: [`@everyone <@${discord.owner.id}>`, "@here"],
      files: [{ name: "answer.md", data: Buffer.from("# Hi") }],
      reactions: [{ emoji: { name: "⏳" } }],
    });
    await sent.delete();
    await refused(sent.edit("gone"), 10008);
  });

  it("returns the original for a repeated nonce, until it is forgotten", async () => {
    const { discord, general, send } = await setUp();
    const body = { content: "once", nonce: "n", enforce_nonce: true };
    const first = await send(general.id, body);
    expect(await send(general.id, body)).toMatchObject({ id: first.id, nonce: "n" });
    discord.forgetNonces();
    expect((await send(general.id, body)).id).not.toBe(first.id);
    expect(await general.client.rest.get(Routes.channelMessage(general.id, first.id))).not.toHaveProperty("nonce");
  });

  it("pages history newest first, and shows none without the permission", async () => {
    const { discord, general } = await setUp();
    const [first] = [..."abcde"].map((letter) => discord.owner.say(general.id, letter));
    const page = await general.messages.fetch({ after: first?.id, limit: 2 });
    expect(page.map(({ content }) => content)).toEqual(["c", "b"]);
    discord.denyBot(general.id, Permission.ReadMessageHistory);
    expect((await general.messages.fetch()).size).toBe(0);
    await refused(general.send({ content: "x", reply: { messageReference: first?.id ?? "" } }), 160002);
  });
});

describe("threads", () => {
  it("are private by default, and inherit their parent's overwrites", async () => {
    const { discord, client, general } = await setUp();
    expect(await client.rest.post(Routes.threads(general.id), { body: { name: "t" } })).toMatchObject({ type: 12 });
    const thread = await general.threads.create({ name: "public" });
    await thread.members.add(discord.owner.id);
    expect(discord.threadMembers(thread.id)).toEqual([discord.botId, discord.owner.id]);
    discord.denyBot(general.id, Permission.SendMessages);
    await thread.send("still allowed");
    discord.denyBot(general.id, Permission.SendMessagesInThreads | Permission.CreatePublicThreads);
    await refused(thread.send("x"), 50013);
    await refused(general.threads.create({ name: "t" }), 50013);
    discord.denyBot(general.id, Permission.ViewChannel);
    await refused(thread.send("x"), 50001);
  });

  it("can be archived, locked and deleted", async () => {
    const { discord, client, general } = await setUp();
    const thread = await general.threads.create({ name: "t" });
    const message = await thread.send("first");
    await thread.setArchived();
    await refused(message.edit("x"), 50083);
    await expect(discord.owner.command(thread.id, "job start", { task: "x" })).rejects.toThrow(/archived/);
    discord.owner.say(thread.id, "wake up");
    await message.edit("x");
    discord.lockThread(thread.id);
    await refused(thread.send("x"), 160005);
    await refused(thread.delete(), 50013);
    discord.deleteChannel(thread.id);
    await once(client, Events.ThreadDelete);
    await refused(thread.send("x"), 10003);
  });

  it("leave system messages", async () => {
    const { discord, heard } = await setUp();
    const id = discord.addThread({ parentId: discord.general, name: "t" });
    discord.renameThread(id, "new");
    discord.pin(id, discord.owner.say(id, "keep").id);
    const { ThreadCreated, ChannelNameChange, Default, ChannelPinnedMessage } = MessageType;
    await eventually(() =>
      expect(heard.map(({ type }) => type)).toEqual([ThreadCreated, ChannelNameChange, Default, ChannelPinnedMessage]),
    );
  });

  it("need a first message in a forum, and sometimes a tag", async () => {
    const { discord, client, send } = await setUp();
    const forum = await client.channels.fetch(discord.addChannel({ name: "f", type: "forum", requireTag: true }));
    if (forum?.type !== ChannelType.GuildForum) throw new Error("Not a forum");
    await refused(send(forum.id, { content: "x" }), 40058);
    const post = { name: "p", message: { content: "intro" } };
    await refused(forum.threads.create(post), 40067);
    const { id } = await forum.threads.create({ ...post, appliedTags: forum.availableTags.map((tag) => tag.id) });
    expect(discord.messages(id)).toMatchObject([{ id, content: "intro" }]);
  });
});

describe("interactions", () => {
  it("checks commands when they are registered and when they are typed", async () => {
    const { discord, client } = await setUp();
    const register = (command: object) =>
      client.rest.put(Routes.applicationCommands(discord.botId), { body: [{ ...JOB, ...command }] });
    const option = { type: 3, name: "a", description: "A" };
    await refused(register({ name: "Job" }), 50035);
    await refused(register({ description: "x".repeat(101) }), 50035);
    await refused(register({ options: [option, { ...option, name: "b", required: true }] }), 50035);
    const type = (line: string, options = {}) => discord.owner.command(discord.general, line, options);
    await expect(type("job")).rejects.toThrow(/not registered/);
    await expect(type("job start")).rejects.toThrow(/requires/);
    await expect(type("job start", { task: 1 })).rejects.toThrow(/does not take/);
    await expect(type("job start", { task: "x", mode: "walk" })).rejects.toThrow(/does not take/);
    await expect(type("job start", { task: "x", other: "x" })).rejects.toThrow(/no option/);
  });

  it("acknowledges once, and keeps a deferral ephemeral", async () => {
    const bot = await setUp();
    const { reply, interaction } = await runCommand(bot, { file: { name: "a.txt", data: "abc" } });
    expect(interaction.options.getAttachment("file")?.size).toBe(3);
    expect(interaction.memberPermissions?.has(Permission.ManageGuild)).toBe(false);
    await interaction.deferReply({ flags: MessageFlags.Ephemeral, withResponse: true });
    const callback = Routes.interactionCallback(interaction.id, interaction.token);
    await refused(bot.client.rest.post(callback, { body: { type: 5 } }), 40060);
    await interaction.followUp({ content: "done", files: [{ name: "log.txt", attachment: Buffer.from("x") }] });
    expect(await reply).toMatchObject({ content: "done", ephemeral: true, files: [{ name: "log.txt" }] });
    expect(bot.discord.messages(bot.general.id)).toEqual([]);
    bot.discord.expireInteractionTokens();
    await refused(interaction.editReply("late"), 50027);
  });

  it("refuses a late acknowledgement", async () => {
    const bot = await setUp({ interactionDeadlineMs: 0 });
    const arrived = bot.nextInteraction();
    await expect(bot.discord.owner.command(bot.general.id, "job start", { task: "x" })).rejects.toThrow(/not respond/);
    const interaction = await arrived;
    if (!interaction.isRepliable()) throw new Error("Not repliable");
    await refused(interaction.reply("late"), 10062);
  });

  it("takes at most 25 suggestions", async () => {
    const { discord, nextInteraction } = await setUp();
    const choices = discord.owner.autocomplete(discord.owner.dm(), "job start", "task", "ty");
    const interaction = await nextInteraction();
    if (!interaction.isAutocomplete()) throw new Error("Not an autocomplete");
    const choice = { name: "typed", value: interaction.options.getFocused() };
    await refused(interaction.respond(Array.from({ length: 26 }, () => choice)), 50035);
    await interaction.respond([choice]);
    expect(await choices).toEqual([{ name: "typed", value: "ty" }]);
  });

  it("goes from a button through a modal to a select menu", async () => {
    const { discord, client, general, send } = await setUp();
    const options = [{ label: "Red", value: "red" }];
    const menu = { type: ComponentType.StringSelect, custom_id: "colour", options } as const;
    const input = { type: ComponentType.TextInput, custom_id: "why", style: TextInputStyle.Short } as const;
    let answered = 0;
    client.on(Events.InteractionCreate, async (interaction) => {
      if (interaction.isButton()) {
        await interaction.showModal({
          custom_id: "form",
          title: "Form",
          components: [
            { type: ComponentType.ActionRow, components: [{ ...input, label: "Why?" }] },
            { type: ComponentType.Label, label: "Colour", component: menu },
          ],
        });
      } else if (interaction.isModalSubmit() && interaction.isFromMessage()) {
        const { fields } = interaction;
        const content = `${fields.getTextInputValue("why")} ${fields.getStringSelectValues("colour")}`;
        await interaction.update({ content, components: [{ type: ComponentType.ActionRow, components: [menu] }] });
      } else if (interaction.isStringSelectMenu()) {
        await interaction.deferUpdate();
        await interaction.editReply({ content: `chose ${interaction.values}`, components: [] });
      }
      answered++;
    });
    const message = await send(general.id, { components: [buttons("Open")] });
    await expect(discord.owner.click(message, "Close")).rejects.toThrow(/No enabled button/);
    const form = await discord.owner.click(message, "Open");
    const updated = await discord.owner.submitModal(form, { "Why?": "because", colour: ["red"] });
    expect(updated.content).toBe("because red");
    expect((await discord.owner.select(updated.message ?? message, ["red"])).content).toBe("chose red");
    await eventually(() => answered === 3);
    expect(discord.requests.at(-1).path).toMatch(/\/@original$/);
  });
});

describe("faults", () => {
  it("fails, drops and loses requests", async () => {
    const { discord, general } = await setUp();
    for (const fault of [{ status: 500 }, "drop", "lose-response"] as const) {
      const remove = discord.intercept(() => fault);
      await expect(general.send(JSON.stringify(fault))).rejects.toThrow();
      remove();
    }
    const remove = discord.intercept(() => {
      remove();
      return { status: 429, retryAfter: 0.01 };
    });
    await general.send("retried");
    expect(discord.messages(general.id).map(({ content }) => content)).toEqual(['"lose-response"', "retried"]);
    expect(discord.requests.slice(-5).map(({ status }) => status)).toEqual([500, 0, 0, 429, 200]);
  });

  it("replays what a resumed session missed, and nothing to a new one", async () => {
    const { discord, client, heard } = await setUp();
    discord.pauseGateway();
    discord.disconnect({ resumable: true });
    discord.owner.say(discord.general, "replayed");
    await once(client, Events.ShardError);
    discord.resumeGateway();
    await discord.online();
    discord.disconnect({ resumable: false });
    discord.owner.say(discord.general, "lost");
    await discord.online();
    discord.owner.say(discord.general, "live");
    await eventually(() => expect(heard.map(({ content }) => content)).toEqual(["replayed", "live"]));
    expect([discord.gateway.identifyCount, discord.gateway.resumeCount]).toEqual([2, 1]);
  });

  it("repeats events", async () => {
    const { discord, client } = await setUp();
    const dispatched = vi.fn();
    client.on(Events.Raw, dispatched);
    discord.repeatEvents(true);
    discord.owner.say(discord.general, "twice");
    await eventually(() => expect(dispatched).toHaveBeenCalledTimes(2));
  });

  it("limits a channel to five writes, with headers that discord.js obeys", async () => {
    const discord = await start({ rateLimits: true });
    const write = () => {
      const rest = new REST({ api: discord.apiUrl, rejectOnRateLimit: () => true }).setToken(discord.token);
      return () => rest.post(Routes.channelMessages(discord.general), { body: { content: "x" } });
    };
    const informed = write();
    for (let count = 0; count < 5; count++) await informed();
    await expect(informed()).rejects.toMatchObject({ limit: 5 });
    await expect(write()()).rejects.toMatchObject({ global: false });
    expect(discord.requests.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200, 429]);
  });
});
