export type Child = Node | string | false | undefined;

type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "innerHTML" | "outerHTML">>;

/** A string among the children becomes a text node, so nothing is ever read as HTML. */
export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: Properties<Tag>,
  ...children: Child[]
): Tags[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return node;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return element("div", { className }, ...children);
}

export function span(className: string, ...children: Child[]): HTMLSpanElement {
  return element("span", { className }, ...children);
}

export function button(className: string, onclick: () => void, ...children: Child[]): HTMLButtonElement {
  return element("button", { type: "button", className, onclick }, ...children);
}

/** The style sheet draws it. */
export function iconButton(icon: string, ariaLabel: string, onclick: () => void): HTMLButtonElement {
  return element("button", { type: "button", className: `icon ${icon}`, ariaLabel, title: ariaLabel, onclick });
}
