import type { FileView } from "../protocol.ts";
import { download } from "./api.ts";
import type { Client } from "./client.ts";
import { button, div, element, span } from "./dom.ts";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

export function attachment(file: FileView, client: Client): HTMLElement {
  const size = file.size < 1024 ? `${file.size} bytes` : `${Math.round(file.size / 1024)} KB`;
  const picture = PICTURE.test(file.type ?? "") ? element("img", { alt: file.name }) : undefined;
  if (picture) client.attempt(addressOf(file).then((src) => void Object.assign(picture, { src })));
  // Like Discord, it shows a picture without its name.
  const label = picture ? [picture] : [span("file-name", file.name), span("muted", size)];
  const card = button(picture ? "picture" : "card", () => client.attempt(save(file)), ...label);
  card.ariaLabel = `Download ${file.name}`;
  return div("attachment", card);
}

/** A plain link could not carry the token. */
async function addressOf({ path }: FileView): Promise<string> {
  return URL.createObjectURL(await download(path));
}

async function save(file: FileView): Promise<void> {
  element("a", { href: await addressOf(file), download: file.name }).click();
}
