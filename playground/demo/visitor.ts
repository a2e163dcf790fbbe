import { EventEmitter } from "node:events";
import { MessageFlags, MessageType, PermissionFlagsBits as Permission } from "discord-api-types/v10";
import type { OptionValues } from "../discord/command-input.ts";
import { hasFlag } from "../discord/messages.ts";
import type { Person } from "../discord/person.ts";
import type { DiscordStandIn, FileInput, Reply, StoredMessage } from "../discord/stand-in.ts";
import type {
  Action,
  Cast,
  ChannelView,
  Invocation,
  MessageView,
  Outcome,
  Upload,
  Values,
  Welcome,
} from "./protocol.ts";
import { accessSuggestions, suggestionsFor } from "./suggestions.ts";
import { choiceView, commandViews, messageView, modalView } from "./views.ts";

const BOT_NAME = "Bobbin";
/** For how long Discord shows one typing signal. */
const TYPING_MS = 10_000;

/** What all visitors have in common. */
interface Scene {
  discord: DiscordStandIn;
  cast: Cast;
  people: Person[];
  commandsByReply: Map<string, Invocation>;
}

/** The bot's owner, who also manages the server, and a second person, of whom the bot knows nothing. */
export function visitorsOf(discord: DiscordStandIn, cast: Cast, stranger: Person): Visitor[] {
  discord.setRoles(discord.owner.id, [discord.addRole({ permissions: Permission.ManageGuild })]);
  const scene: Scene = { discord, cast, people: [discord.owner, stranger], commandsByReply: new Map() };
  return scene.people.map((person) => new Visitor(scene, person));
}

/** A person at the page: what they see of the stand-in, and what they do there. */
export class Visitor {
  readonly changes = new EventEmitter<{ change: [channelId: string] }>().setMaxListeners(0);
  readonly person: Person;

  readonly #discord: DiscordStandIn;
  readonly #people: Person[];
  readonly #cast: Cast;
  readonly #channelIds: string[];
  readonly #directId: string;
  /** As on Discord, only the client remembers ephemeral messages and open modals. */
  readonly #replies: Reply[] = [];
  readonly #dismissed = new Set<string>();
  readonly #commandsByReply: Map<string, Invocation>;
  readonly #typing = new Map<string, { count: number; since: number }>();

  constructor({ discord, cast, people, commandsByReply }: Scene, person: Person) {
    this.person = person;
    this.#people = people;
    this.#commandsByReply = commandsByReply;
    this.#discord = discord;
    this.#cast = cast;
    this.#channelIds = [cast.projectChannelId, cast.planningChannelId, discord.general].flatMap((id) => id ?? []);
    this.#directId = person.dm();
    discord.events.on("change", (channelId?: string) => {
      if (!channelId) return;
      const count = discord.typingCount(channelId);
      if (count > (this.#typing.get(channelId)?.count ?? 0)) this.#typing.set(channelId, { count, since: Date.now() });
      this.changes.emit("change", channelId);
      // The message that a thread was opened on links to it.
      const channel = discord.channel(channelId);
      if (channel && "parent_id" in channel && channel.parent_id) this.changes.emit("change", channel.parent_id);
    });
  }

  welcome(): Welcome {
    const { botId, commands, messageCommands } = this.#discord;
    const people = this.#people.map(({ id, name }) => ({ id, name }));
    const choices = people.map(({ id, name }) => ({ label: name, value: id }));
    return {
      cast: this.#cast,
      me: { id: this.person.id, name: this.person.name },
      people,
      bot: { id: botId, name: BOT_NAME },
      commands: commands.flatMap((command) => commandViews(command, choices)),
      messageCommands: messageCommands.map(({ name }) => name),
      suggestions: [...suggestionsFor(this.#cast, botId), ...accessSuggestions(this.person, people)],
    };
  }

  channelIds(): string[] {
    return [...this.#channelIds, ...this.#discord.threads().map(({ id }) => id), this.#directId];
  }

  channel(id: string): ChannelView | undefined {
    const channel = this.#discord.channel(id);
    if (!channel || !this.channelIds().includes(id)) return undefined;
    const parentId = ("parent_id" in channel && channel.parent_id) || undefined;
    const messages = this.#messages(id);
    return {
      id,
      kind: parentId ? "thread" : this.#kindOf(id),
      name: channel.name ?? BOT_NAME,
      parentId,
      typingMs: this.#typingMs(id, messages),
      messages: messages.map((message) => this.#view(message)),
    };
  }

  file(channelId: string, messageId: string, attachmentId: string): Buffer | undefined {
    const message = this.#messages(channelId).find(({ id }) => id === messageId);
    return message?.files[message.attachments.findIndex(({ id }) => id === attachmentId)]?.data;
  }

  /** Rejects wherever Discord's client would not go on. */
  async act(action: Action): Promise<Outcome> {
    const { person } = this;
    const { channelId } = action;
    switch (action.type) {
      case "say":
        return { messageId: person.say(channelId, action.text, { files: action.files.map(fileOf) }).id };
      case "message-command":
        return this.#receive(await person.messageCommand(this.#message(action), action.name));
      case "command": {
        const reply = await person.command(channelId, action.line, optionsOf(action.values));
        if (reply.message) this.#commandsByReply.set(reply.message.id, { line: action.line, by: person.name });
        return this.#receive(reply);
      }
      case "autocomplete": {
        const { line, focused, typed, values } = action;
        const choices = await person.autocomplete(channelId, line, focused, typed, optionsOf(values));
        return { choices: choices.map(choiceView) };
      }
      case "click":
        return this.#receive(await person.click(this.#message(action), action.label));
      case "select":
        return this.#receive(await person.select(this.#message(action), action.values, action.index));
      case "submit": {
        const opened = this.#replies.findLast(({ modal }) => modal?.custom_id === action.modalId);
        if (!opened) throw new Error("That form is not open.");
        return this.#receive(await person.submitModal(opened, action.fields));
      }
      case "dismiss":
        this.#dismissed.add(action.messageId);
        this.changes.emit("change", channelId);
        return {};
    }
  }

  #kindOf(channelId: string): ChannelView["kind"] {
    if (channelId === this.#directId) return "direct";
    if (channelId === this.#cast.planningChannelId) return "planning";
    return channelId === this.#cast.projectChannelId ? "project" : "channel";
  }

  #view(message: StoredMessage): MessageView {
    const { id, type, message_reference: { channel_id = "", message_id } = {} } = message;
    // A thread starts with the message that it was opened on.
    const starter =
      type === MessageType.ThreadStarterMessage &&
      this.#discord.messages(channel_id).find((each) => each.id === message_id);
    const view = messageView(starter || message, this.person.id, this.#commandsByReply.get(id));
    if (starter) return { ...view, id, kind: "starter" };
    return this.#discord.channel(id) ? { ...view, threadId: id } : view;
  }

  #receive(reply: Reply): Outcome {
    this.#replies.push(reply);
    this.changes.emit("change", reply.channelId);
    return { content: reply.content, modal: reply.modal && modalView(reply.modal) };
  }

  #messages(channelId: string): StoredMessage[] {
    const ephemeral = this.#replies
      .filter((reply) => reply.channelId === channelId)
      .flatMap(({ message, followUps }) => (message ? [message, ...followUps] : followUps))
      .filter((message) => hasFlag(message, MessageFlags.Ephemeral) && !this.#dismissed.has(message.id));
    const all = [...this.#discord.messages(channelId), ...new Set(ephemeral)];
    return all.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
  }

  #message({ channelId, messageId }: { channelId: string; messageId: string }): StoredMessage {
    const message = this.#messages(channelId).find(({ id }) => id === messageId);
    if (!message) throw new Error("That message is gone.");
    return message;
  }

  #typingMs(channelId: string, messages: StoredMessage[]): number {
    const since = this.#typing.get(channelId)?.since ?? 0;
    const hasWritten = messages.some(
      ({ author, timestamp, edited_timestamp }) => author.bot && Date.parse(edited_timestamp ?? timestamp) >= since,
    );
    return hasWritten ? 0 : Math.max(0, since + TYPING_MS - Date.now());
  }
}

function fileOf({ name, base64 }: Upload): FileInput {
  return { name, data: Buffer.from(base64, "base64") };
}

function optionsOf(values: Values): OptionValues {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, typeof value === "object" ? fileOf(value) : value]),
  );
}
