import type { Client } from "./client.ts";
import { button, div, element, iconButton } from "./dom.ts";

/** What Discord offers under Apps, after a long press on a message. */
export function appsButton(channelId: string, messageId: string, client: Client): HTMLElement {
  return iconButton("apps", "Apps", () => {
    function run(name: string): void {
      dialog.close();
      client.attempt(client.act({ type: "message-command", channelId, messageId, name }));
    }

    const entries = client.messageCommands.map((name) => button("button primary", () => run(name), name));
    const cancel = button("button", () => dialog.close(), "Cancel");
    const parts = [element("h2", {}, "Apps"), div("controls", cancel, ...entries)];
    const dialog = element("dialog", { ariaLabel: "Apps", onclose: () => dialog.remove() }, ...parts);
    document.body.append(dialog);
    dialog.showModal();
  });
}
