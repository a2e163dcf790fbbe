import type { Action, ButtonView, Choice, SelectView } from "../protocol.ts";
import type { Client } from "./client.ts";
import { button, div, element } from "./dom.ts";

interface Source {
  channelId: string;
  messageId: string;
}

export function controlRow(controls: (ButtonView | SelectView)[], source: Source, client: Client): HTMLElement {
  function use(action: Action): void {
    row.inert = true;
    client.attempt(client.act(action).finally(() => row.removeAttribute("inert")));
  }

  function buttonOf({ label, style, disabled }: ButtonView): HTMLElement[] {
    const node = button(`button ${style}`, () => use({ type: "click", ...source, label }), label);
    node.disabled = disabled;
    return [node];
  }

  function selectOf({ index, placeholder, multiple, choices }: SelectView): HTMLElement[] {
    const menu = select(choices, placeholder, multiple);
    const choose = (): void => {
      if (chosenIn(menu).length > 0) use({ type: "select", ...source, index, values: chosenIn(menu) });
    };
    if (multiple) return [menu, button("button primary", choose, "Choose")];
    menu.onchange = choose;
    return [menu];
  }

  const row = div(
    "controls",
    ...controls.flatMap((item) => (item.kind === "button" ? buttonOf(item) : selectOf(item))),
  );
  return row;
}

export function select(choices: Choice[], placeholder: string, multiple: boolean): HTMLSelectElement {
  const options = choices.map(({ label, value, description, default: selected = false }) =>
    element("option", { value, selected }, description ? `${label} · ${description}` : label),
  );
  const blank = !multiple && element("option", { value: "" }, placeholder);
  return element("select", { multiple, ariaLabel: placeholder }, blank, ...options);
}

export function chosenIn(menu: HTMLSelectElement): string[] {
  return [...menu.selectedOptions].map(({ value }) => value).filter(Boolean);
}
