import type { ChannelView } from "../protocol.ts";
import { switchTo } from "./api.ts";
import type { Client } from "./client.ts";
import { button, div, element, fill, span } from "./dom.ts";
import { avatar } from "./message.ts";

/** The channels, their threads and what is unread in them. */
export class Sidebar {
  readonly node: HTMLElement;

  readonly #client: Client;
  readonly #list = div("channels");
  readonly #seen = new Set<string>();
  #shown = "";

  constructor(client: Client) {
    const { bot, me, people, cast } = client;
    const switches = people
      .filter(({ id }) => id !== me.id)
      .map(({ name }) => button("chip", () => switchTo(name), `Switch to ${name}`));
    this.#client = client;
    const about = cast.model
      ? `Answers come from ${cast.model}, billed to your key.`
      : "The model is a script. The bot, its tools and the commands that you allow are real.";
    this.node = element(
      "nav",
      { className: "sidebar", ariaLabel: "Channels" },
      div("brand", avatar({ ...bot, isBot: true }), `${bot.name} demo`),
      this.#list,
      element("p", { className: "about" }, about, cast.agents.length > 0 && ` Real agents: ${cast.agents.join(", ")}.`),
      div("me", avatar({ ...me, isBot: false }), span("name", me.name), ...switches),
    );
  }

  show(open: ChannelView): void {
    for (const { id } of open.messages) this.#seen.add(id);
    const all = [...this.#client.channels.values()];
    const entries = all
      .filter(({ parentId }) => !parentId)
      .flatMap((channel) => [channel, ...all.filter(({ parentId }) => parentId === channel.id)])
      .map(({ id, kind, name, messages }) => {
        const unseen = messages.filter((message) => !this.#seen.has(message.id));
        const pings = unseen.filter(({ pingsMe }) => pingsMe).length;
        return { id, kind, name, isOpen: id === open.id, isUnread: unseen.length > 0, pings };
      });
    // Replacing a button between press and release would lose the click.
    if (this.#shown === JSON.stringify(entries)) return;
    this.#shown = JSON.stringify(entries);

    const nodes = entries.flatMap(({ id, kind, name, isOpen, isUnread, pings }, index) => {
      const label = [span("name", name), pings > 0 && span("pings", String(pings))];
      const node = button(`entry ${kind}`, () => this.#client.open(id), ...label);
      node.classList.toggle("unread", isUnread);
      node.ariaCurrent = isOpen ? "page" : null;
      const section = kind === "direct" ? "Direct messages" : index === 0 && "Channels";
      return [section && element("h2", {}, section), node];
    });
    fill(this.#list, ...nodes);
  }
}
