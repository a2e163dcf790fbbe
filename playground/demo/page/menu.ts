import { element, fill, span } from "./dom.ts";

export interface MenuItem {
  label: string;
  detail?: string;
  pick(): void;
}

/** The list above the composer. The focus stays in the input, which hands it the keys. */
export class Menu {
  readonly node = element("div", { className: "menu", role: "listbox", ariaLabel: "Suggestions", hidden: true });

  #items: MenuItem[] = [];
  #active = -1;

  constructor() {
    this.node.onmousedown = (event) => event.preventDefault();
  }

  /** Without `preselect`, Enter keeps what was typed. */
  show(items: MenuItem[], preselect = true): void {
    this.#items = items;
    const options = items.map(({ label, detail, pick }) =>
      element(
        "div",
        { role: "option", onclick: pick },
        span("name", label),
        detail !== undefined && span("muted", detail),
      ),
    );
    fill(this.node, ...options);
    this.node.hidden = items.length === 0;
    this.#activate(preselect ? 0 : -1);
  }

  hide(): void {
    this.show([]);
  }

  /** Whether the key was the menu's. */
  handle({ key, shiftKey }: KeyboardEvent): boolean {
    const { length } = this.#items;
    const active = this.#items[this.#active];
    if (length === 0) return false;
    if (key === "ArrowDown") this.#activate((this.#active + 1) % length);
    else if (key === "ArrowUp") this.#activate((Math.max(this.#active, 0) + length - 1) % length);
    else if (key === "Escape") this.hide();
    else if (active && !shiftKey && (key === "Enter" || key === "Tab")) active.pick();
    else return false;
    return true;
  }

  #activate(index: number): void {
    this.#active = index;
    for (const [at, option] of [...this.node.children].entries()) option.ariaSelected = String(at === index);
    this.node.children[index]?.scrollIntoView({ block: "nearest" });
  }
}
