import type { Action, ChannelView, Outcome, Suggestion, Welcome } from "../protocol.ts";
import { act } from "./api.ts";
import type { Client } from "./client.ts";
import { Composer } from "./composer.ts";
import { button, div, element, fill, iconButton, span } from "./dom.ts";
import { showModal } from "./modal.ts";
import { Sidebar } from "./sidebar.ts";
import { Timeline, titleOf } from "./timeline.ts";

const TOAST_MS = 8000;

/** Lays the parts out, and knows which channel is open. */
export class App {
  readonly node: HTMLElement;

  readonly #channels = new Map<string, ChannelView>();
  /** One for each channel, so that a draft outlasts a look elsewhere. */
  readonly #composers = new Map<string, Composer>();
  readonly #title = element("h1", {});
  readonly #footer = element("footer", {});
  readonly #client: Client;
  readonly #sidebar: Sidebar;
  readonly #timeline: Timeline;
  #shownId?: string;
  /** A new thread's link can arrive before the thread does. */
  #wantedId?: string;

  constructor(welcome: Welcome) {
    this.#client = {
      ...welcome,
      channels: this.#channels,
      open: (channelId) => this.#open(channelId),
      act: (action) => this.#act(action),
      attempt: (work) => void work.catch(showToast),
    };
    this.#sidebar = new Sidebar(this.#client);
    this.#timeline = new Timeline(this.#client);
    const { model, agents } = welcome.cast;
    const toggleDrawer = (): void => void this.node.classList.toggle("drawer-open");
    const header = element(
      "header",
      {},
      iconButton("drawer", "Show the channels", toggleDrawer),
      this.#title,
      span("model", model ?? (agents.length > 0 ? "Scripted model, real agents" : "Scripted model")),
    );
    const main = element("main", {}, header, this.#timeline.node, this.#footer);
    for (const part of [this.#timeline.node, this.#footer]) part.onmousedown = keepFocusOffButtons;
    this.node = div("app", this.#sidebar.node, element("div", { className: "scrim", onclick: toggleDrawer }), main);
    addEventListener("popstate", ({ state }) => {
      for (const dialog of document.querySelectorAll("dialog")) dialog.close();
      if (this.#channels.has(state)) this.#open(state);
    });
  }

  update(changed: ChannelView[]): void {
    for (const channel of changed) this.#channels.set(channel.id, channel);
    // The history entry outlasts a reload, but may name a thread of an earlier demo.
    this.#wantedId ??= (this.#channels.get(history.state) ?? changed[0])?.id;
    const channel = this.#channels.get(this.#wantedId ?? "") ?? this.#channels.get(this.#shownId ?? "");
    if (!channel) return;
    const isNew = channel.id !== this.#shownId;
    if (isNew) this.#enter(channel);
    if (isNew || changed.includes(channel)) this.#timeline.show(channel);
    this.#sidebar.show(channel);
  }

  #open(channelId: string): void {
    this.#wantedId = channelId;
    this.node.classList.remove("drawer-open");
    this.update([]);
    this.#focusComposer();
  }

  #enter(channel: ChannelView): void {
    // Each move gets an entry, so that the browser's Back returns to the channel before.
    if (!this.#shownId) history.replaceState(channel.id, "");
    else if (history.state !== channel.id) history.pushState(channel.id, "");
    this.#shownId = channel.id;
    const parent = this.#channels.get(channel.parentId ?? "");
    fill(this.#title, parent && button("parent", () => this.#open(parent.id), titleOf(parent)), titleOf(channel));

    const composer = this.#composers.get(channel.id) ?? new Composer(channel, this.#client);
    this.#composers.set(channel.id, composer);
    const chips = this.#client.suggestions
      .filter(({ where }) => where === channel.kind)
      .map((it) => button("chip", () => this.#client.attempt(this.#follow(it, channel.id)), it.label));
    fill(this.#footer, div("suggestions", ...chips), composer.node);
    this.#focusComposer();
  }

  #focusComposer(): void {
    // On a phone the keyboard would cover what there is to see.
    if (matchMedia("(hover: hover)").matches) this.#composers.get(this.#shownId ?? "")?.focus();
  }

  async #follow({ send, where }: Suggestion, channelId: string): Promise<void> {
    const { content = "", messageId } = await this.#act({ ...send, channelId });
    const threadId = /<#(\d+)>/.exec(content)?.[1] ?? messageId;
    if (threadId && where !== "thread" && where !== "direct") this.#open(threadId);
  }

  async #act(action: Action): Promise<Outcome> {
    if (action.type === "say" || action.type === "command") this.#timeline.scrollToEnd();
    if (action.type !== "autocomplete") this.#focusComposer();
    const outcome = await act(action);
    if (outcome.modal) showModal(outcome.modal, action.channelId, this.#client);
    return outcome;
  }
}

/** The focus stays where it is, and with it a phone's keyboard. */
function keepFocusOffButtons(event: MouseEvent): void {
  if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
}

export function alertOf(className: string, error: unknown): HTMLElement {
  return element("div", { className, role: "alert" }, error instanceof Error ? error.message : String(error));
}

function showToast(error: unknown): void {
  const toast = alertOf("toast", error);
  document.body.append(toast);
  setTimeout(() => toast.remove(), TOAST_MS);
}
