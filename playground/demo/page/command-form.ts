import type { Choice, CommandView, OptionView, Values } from "../protocol.ts";
import { uploadOf } from "./api.ts";
import type { Client } from "./client.ts";
import { button, div, element, fill, span } from "./dom.ts";
import type { Menu } from "./menu.ts";
import { OptionField } from "./option-field.ts";

/** A slash command while its options are filled in. */
export class CommandForm {
  readonly command: CommandView;
  readonly node: HTMLElement;

  readonly #channelId: string;
  readonly #menu: Menu;
  readonly #client: Client;
  readonly #fields = new Map<string, OptionField>();
  /** The fields that were reached by writing `name:`. */
  readonly #named = new Set<OptionField>();
  readonly #row = div("fields");
  readonly #unused = div("unused");
  /** Counts the requests for choices, so that a late answer is dropped. */
  #asked = 0;

  constructor(command: CommandView, channelId: string, menu: Menu, client: Client) {
    this.command = command;
    this.#channelId = channelId;
    this.#menu = menu;
    this.#client = client;
    const title = div("title", element("strong", {}, `/${command.line}`), span("muted", command.description));
    this.node = element("div", { className: "command", tabIndex: -1 }, title, this.#row, this.#unused);
  }

  /** `typed` is what followed the command's name, such as `idle scope:channel`. */
  start(typed: string): void {
    const { options } = this.command;
    const [first] = options.filter(({ required }, index) => required || index === 0).map((it) => this.#add(it));
    this.focus();
    if (first && typed) this.#distribute(first, typed);
  }

  focus(): void {
    const [first] = this.#fields.values();
    (first?.input ?? this.node).focus();
  }

  check(): boolean {
    return [...this.#fields.values()].every((field) => field.check());
  }

  async values(): Promise<Values> {
    const values = this.#typedValues();
    for (const [name, { input }] of this.#fields) {
      const file = input.files?.[0];
      if (file) values[name] = await uploadOf(file);
    }
    return values;
  }

  #typedValues(): Values {
    const values: Values = {};
    for (const [name, field] of this.#fields) {
      const value = field.value();
      if (value !== undefined) values[name] = value;
    }
    return values;
  }

  #add(option: OptionView): OptionField {
    const field = new OptionField(option);
    field.input.onfocus = () => this.#client.attempt(this.#suggest(field));
    field.input.onblur = () => this.#menu.hide();
    if (option.kind !== "file") field.input.oninput = () => this.#distribute(field, field.input.value);
    this.#fields.set(option.name, field);
    this.#row.append(field.node);
    const offers = this.command.options
      .filter(({ name }) => !this.#fields.has(name))
      .map((unused) => {
        const offer = button("chip", () => this.#add(unused).input.focus(), `+ ${unused.name}`);
        return Object.assign(offer, { title: unused.description });
      });
    fill(this.#unused, ...offers);
    return field;
  }

  /**
   * As in Discord, `name:` moves on to that option, so a whole line can be typed or pasted. Within free text it is
   * just a word, unless that text was itself opened with `name:`.
   */
  #distribute(field: OptionField, text: string): void {
    const { kind, autocomplete } = field.option;
    const keepsNames = kind === "text" && !autocomplete && field.fixedChoices.length === 0 && !this.#named.has(field);
    const [next] = this.command.options
      .filter(({ kind }) => kind !== "file")
      .map((option) => ({ option, at: ` ${text}`.indexOf(` ${option.name}:`) }))
      .filter(({ option, at }) => at === 0 || (at > 0 && !keepsNames && !this.#fields.get(option.name)?.input.value))
      .sort((a, b) => a.at - b.at);
    const own = next ? text.slice(0, next.at).trimEnd() : text;
    if (field.input.value !== own) field.input.value = own;
    field.input.setCustomValidity("");
    if (!next) {
      this.#client.attempt(this.#suggest(field));
      return;
    }
    const target = this.#fields.get(next.option.name) ?? this.#add(next.option);
    this.#named.add(target);
    target.input.focus();
    this.#distribute(target, text.slice(next.at + next.option.name.length + 1).trimStart());
  }

  async #suggest(field: OptionField): Promise<void> {
    const asked = ++this.#asked;
    const typed = field.input.value;
    const choices = await this.#choicesFor(field, typed);
    if (asked !== this.#asked || document.activeElement !== field.input) return;
    const items = choices.map((choice) => ({
      label: choice.label,
      pick: () => {
        this.#asked++;
        field.pick(choice);
        this.#menu.hide();
      },
    }));
    this.#menu.show(items, field.fixedChoices.length > 0 && typed !== "" && field.value() === undefined);
  }

  async #choicesFor({ option, fixedChoices }: OptionField, typed: string): Promise<Choice[]> {
    if (!option.autocomplete)
      return fixedChoices.filter(({ label }) => label.toLowerCase().includes(typed.toLowerCase()));
    const question = { line: this.command.line, focused: option.name, typed, values: this.#typedValues() };
    const { choices = [] } = await this.#client.act({ type: "autocomplete", channelId: this.#channelId, ...question });
    return choices;
  }
}
