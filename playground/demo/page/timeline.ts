import type { ChannelView } from "../protocol.ts";
import type { Client } from "./client.ts";
import { div, element, fill } from "./dom.ts";
import { continues, renderMessage } from "./message.ts";

/** The open channel's messages. The style sheet keeps it scrolled to the end. */
export class Timeline {
  readonly #opening = div("opening");
  readonly #list = element("div", { role: "log", ariaLabel: "Messages" });
  readonly #typing = div("typing");
  readonly node = div("timeline", div("", this.#opening, this.#list, this.#typing));

  readonly #client: Client;
  #channelId?: string;
  /** By all that they show, so that an edit elsewhere costs no selection, focus or half-made click. */
  #rendered = new Map<string, HTMLElement>();
  #typingTimer?: number;

  constructor(client: Client) {
    this.#client = client;
  }

  show(channel: ChannelView): void {
    if (channel.id !== this.#channelId) {
      this.#channelId = channel.id;
      fill(this.#opening, element("h2", {}, titleOf(channel)), element("p", {}, this.#explain(channel)));
      this.scrollToEnd();
    }
    this.#showMessages(channel);
    this.#showTyping(channel.typingMs);
  }

  scrollToEnd(): void {
    this.node.scrollTop = 0;
  }

  #explain({ kind }: ChannelView): string {
    const { name } = this.#client.bot;
    if (kind === "thread") return "All that you write here goes to this thread's session.";
    const { me, people } = this.#client;
    if (me.id !== people[0]?.id)
      return `You are ${me.name}, a stranger to ${name} until its owner runs /access add. Try a suggestion before and after that.`;
    if (kind === "project")
      return `This channel is a git repository with a bug. Tap the first suggestion, and ${name} fixes it in a thread. Or tap ⋯ on a report. The channel list has more to try, and a second person to switch to.`;
    if (kind === "planning")
      return `In this project every task plans first. Tap the suggestion: ${name} reads the discussion, asks a question, and changes no file until you approve its plan.`;
    if (kind === "direct") return `Here ${name} answers every message, with no mention.`;
    return `${name} gives each agent session a thread of its own. Tap a suggestion below, type / for its commands, or mention @${name}.`;
  }

  #showMessages({ id, messages }: ChannelView): void {
    const wanted = new Map<string, HTMLElement>();
    for (const [index, message] of messages.entries()) {
      const continued = continues(messages[index - 1], message);
      const key = JSON.stringify([message, continued]);
      wanted.set(key, this.#rendered.get(key) ?? renderMessage(message, id, continued, this.#client));
    }
    for (const [key, node] of this.#rendered) if (!wanted.has(key)) node.remove();
    for (const [index, node] of [...wanted.values()].entries()) {
      if (!node.isConnected) this.#list.insertBefore(node, this.#list.children.item(index));
    }
    this.#rendered = wanted;
  }

  #showTyping(ms: number): void {
    clearTimeout(this.#typingTimer);
    this.#typing.textContent = ms > 0 ? `${this.#client.bot.name} is typing…` : "";
    if (ms > 0) this.#typingTimer = setTimeout(() => this.#showTyping(0), ms);
  }
}

export function titleOf({ kind, name }: ChannelView): string {
  return { project: `#${name}`, planning: `#${name}`, channel: `#${name}`, direct: `@${name}`, thread: name }[kind];
}
