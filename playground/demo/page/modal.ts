import type { ModalView } from "../protocol.ts";
import type { Client } from "./client.ts";
import { chosenIn, select } from "./controls.ts";
import { button, div, element, span } from "./dom.ts";

export function showModal({ id, title, fields }: ModalView, channelId: string, client: Client): void {
  const inputs = fields.map((field) => {
    const { choices, multiple, value = "" } = field;
    const input = choices ? select(choices, "Choose…", multiple) : element("textarea", { rows: 3, value });
    input.ariaLabel = field.label;
    input.required = field.required;
    return { ...field, input };
  });
  const labels = inputs.map(({ label, description, input }) =>
    element("label", {}, label, description !== undefined && span("muted", description), input),
  );
  const buttons = div(
    "controls",
    button("button", () => dialog.close(), "Cancel"),
    element("button", { className: "button primary" }, "Submit"),
  );

  function onsubmit(event: Event): void {
    event.preventDefault();
    const answers = inputs.map(({ id, input }) => [id, "options" in input ? chosenIn(input) : input.value]);
    dialog.close();
    client.attempt(client.act({ type: "submit", channelId, modalId: id, fields: Object.fromEntries(answers) }));
  }

  const form = element("form", { onsubmit }, element("h2", {}, title), ...labels, buttons);
  const dialog = element("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}
