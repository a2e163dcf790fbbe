import type { Action, ChannelView, CommandView } from "../protocol.ts";
import { uploadOf } from "./api.ts";
import type { Client } from "./client.ts";
import { CommandForm } from "./command-form.ts";
import { button, div, element, fill, iconButton } from "./dom.ts";
import { Menu, type MenuItem } from "./menu.ts";
import { titleOf } from "./timeline.ts";

/** Where a message or a slash command is written, for one channel. */
export class Composer {
  readonly node: HTMLElement;

  readonly #channelId: string;
  readonly #client: Client;
  readonly #menu = new Menu();
  readonly #text = element("textarea", { rows: 1, ariaLabel: "Message" });
  readonly #chooser = element("input", { type: "file", multiple: true, hidden: true });
  readonly #attached = div("attached");
  readonly #box = div("box");
  #files: File[] = [];
  #form?: CommandForm;

  constructor(channel: ChannelView, client: Client) {
    this.#channelId = channel.id;
    this.#client = client;
    this.node = div("composer", this.#menu.node, this.#attached, this.#box, this.#chooser);
    this.#text.placeholder = `Message ${channel.kind === "thread" ? "here" : titleOf(channel)} as ${client.me.name}`;
    this.#text.oninput = () => this.#onInput();
    this.#text.onblur = () => this.#menu.hide();
    this.#text.onpaste = ({ clipboardData }) => this.#attach([...this.#files, ...(clipboardData?.files ?? [])]);
    this.#chooser.onchange = () => this.#attach([...this.#files, ...(this.#chooser.files ?? [])]);
    this.#box.onkeydown = (event) => this.#onKey(event);
    this.#showForm(undefined);
  }

  focus(): void {
    if (!this.#box.contains(document.activeElement)) (this.#form ?? this.#text).focus();
  }

  #showForm(form: CommandForm | undefined): void {
    this.#form = form;
    this.#menu.hide();
    const side = form
      ? iconButton("cancel", "Cancel the command", () => this.#reset())
      : iconButton("attach", "Attach a file", () => this.#chooser.click());
    const send = iconButton("send", "Send", () => this.#client.attempt(this.#send()));
    fill(this.#box, side, form?.node ?? this.#text, send);
  }

  #reset(): void {
    this.#text.value = "";
    this.#showForm(undefined);
    this.focus();
  }

  #attach(files: File[]): void {
    this.#files = files;
    this.#chooser.value = "";
    const without = (file: File): File[] => files.filter((other) => other !== file);
    fill(this.#attached, ...files.map((file) => button("chip", () => this.#attach(without(file)), `${file.name} ×`)));
  }

  #onKey(event: KeyboardEvent): void {
    const { key, target } = event;
    if (event.isComposing) return;
    const isOnButton = target instanceof HTMLButtonElement || (target instanceof HTMLInputElement && target.files);
    if (this.#menu.handle(event)) event.preventDefault();
    else if (key === "Escape" && this.#form) this.#reset();
    else if (key === "Enter" && !event.shiftKey && !isOnButton) {
      event.preventDefault();
      this.#client.attempt(this.#send());
    }
  }

  #onInput(): void {
    const text = this.#text.value;
    if (!this.#beginTyped(text)) this.#menu.show([...this.#commandItems(text), ...this.#mentionItems(text)]);
  }

  /** Opens the form if `text` starts with a command's whole name and a space. Gives whether it did. */
  #beginTyped(text: string): boolean {
    const typed = text.trimStart().replaceAll("\n", " ");
    const command = this.#client.commands.find(({ line }) => typed.toLowerCase().startsWith(`/${line} `));
    if (command) this.#begin(command, typed.slice(`/${command.line} `.length).trimStart());
    return command !== undefined;
  }

  #begin(command: CommandView, typed = ""): void {
    const form = new CommandForm(command, this.#channelId, this.#menu, this.#client);
    this.#showForm(form);
    form.start(typed);
  }

  #commandItems(text: string): MenuItem[] {
    if (!text.startsWith("/")) return [];
    const typed = text.slice(1).toLowerCase();
    const words = typed.split(" ");
    const rank = ({ line }: CommandView): number => (line.startsWith(typed) ? 0 : 1);
    return this.#client.commands
      .filter(({ line }) => words.every((word) => line.includes(word)))
      .sort((a, b) => rank(a) - rank(b))
      .map((command) => ({ label: `/${command.line}`, detail: command.description, pick: () => this.#begin(command) }));
  }

  #mentionItems(text: string): MenuItem[] {
    const label = `@${this.#client.bot.name}`;
    const begun = /(?<=^|\s)@\w*$/.exec(text);
    if (!begun || !label.toLowerCase().startsWith(begun[0].toLowerCase())) return [];
    const pick = (): void => {
      this.#text.value = `${text.slice(0, begun.index)}${label} `;
      this.#menu.hide();
    };
    return [{ label, pick }];
  }

  /** The box empties at once, as in any chat client, and gets the draft back if it could not be sent. */
  async #send(): Promise<void> {
    if (!this.#form && !this.#beginTyped(`${this.#text.value} `)) {
      // Half a command's name is completed, as Enter does.
      const [meant] = this.#commandItems(this.#text.value.trim());
      if (meant) return meant.pick();
    }
    const [form, typed, files] = [this.#form, this.#text.value, this.#files];
    if (form ? !form.check() : !typed.trim() && files.length === 0) return;
    this.#reset();
    if (!form) this.#attach([]);
    try {
      await this.#client.act(await (form ? this.#commandOf(form) : this.#messageOf(typed, files)));
    } catch (error) {
      if (!this.#form && !this.#text.value) {
        this.#text.value = typed;
        this.#attach(files);
        this.#showForm(form);
        this.focus();
      }
      throw error;
    }
  }

  async #commandOf(form: CommandForm): Promise<Action> {
    return { type: "command", channelId: this.#channelId, line: form.command.line, values: await form.values() };
  }

  async #messageOf(typed: string, files: File[]): Promise<Action> {
    const { bot } = this.#client;
    const text = typed.trim().replace(new RegExp(`(?<=^|\\s)@${bot.name}\\b`, "gi"), `<@${bot.id}>`);
    return { type: "say", channelId: this.#channelId, text, files: await Promise.all(files.map(uploadOf)) };
  }
}
