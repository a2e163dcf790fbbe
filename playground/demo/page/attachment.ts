import type { FileView } from "../protocol.ts";
import { download } from "./api.ts";
import type { Client } from "./client.ts";
import { button, div, element, span } from "./dom.ts";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

export function attachment(file: FileView, client: Client): HTMLElement {
  const size = file.size < 1024 ? `${file.size} bytes` : `${Math.round(file.size / 1024)} KB`;
  const label = [span("file-name", file.name), span("muted", size)];
  const card = button("card", () => client.attempt(save(file)), ...label);
  card.ariaLabel = `Download ${file.name}`;
  const node = div("attachment", card);
  if (PICTURE.test(file.type ?? "")) {
    client.attempt(addressOf(file).then((src) => node.prepend(element("img", { src, alt: file.name }))));
  }
  return node;
}

/** A plain link could not carry the token. */
async function addressOf({ path }: FileView): Promise<string> {
  return URL.createObjectURL(await download(path));
}

async function save(file: FileView): Promise<void> {
  element("a", { href: await addressOf(file), download: file.name }).click();
}
