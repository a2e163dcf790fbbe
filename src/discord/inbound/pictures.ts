import { type APIEmbed, type APIMessage, type APIMessageComponent, ComponentType } from "discord.js";
import { idFrom } from "../../base/ids.ts";
import type { Upload } from "./files.ts";

/** As many as a message can have attachments. */
const MOST_PICTURES = 10;

type Body = Partial<Pick<APIMessage, "embeds" | "components" | "attachments">>;
type Media = { proxy_url?: string; content_type?: string | null };

/**
 * The pictures in a message's embeds and components. Only Discord's own copy is fetched: the original's address is
 * whatever its author chose, and could be on this machine's network.
 */
export function picturesOf(messageId: string, { embeds = [], components = [], attachments = [] }: Body): Upload[] {
  const seen = new Set(attachments.map(({ url }) => new URL(url).pathname));
  const pictures: Upload[] = [];
  for (const { proxy_url: url, content_type: type } of [
    ...embeds.flatMap(inEmbed),
    ...components.flatMap(inComponent),
  ]) {
    if (!url || !URL.canParse(url) || type?.startsWith("video/")) continue;
    // The query holds a signature, which differs each time that the message is read.
    const { pathname } = new URL(url);
    if (seen.has(pathname)) continue;
    seen.add(pathname);
    pictures.push({
      id: idFrom("picture", messageId, pathname),
      filename: pathname.split("/").at(-1) || "picture",
      url,
    });
  }
  return pictures.slice(0, MOST_PICTURES);
}

/** A link to a picture shows it as a thumbnail. Any other thumbnail is a logo or a page's preview. */
function inEmbed({ type, image, thumbnail }: APIEmbed): Media[] {
  const picture = image ?? (type === "image" ? thumbnail : undefined);
  return picture ? [picture] : [];
}

function inComponent(component: APIMessageComponent): Media[] {
  if (component.type === ComponentType.MediaGallery) return component.items.map(({ media }) => media);
  if (component.type === ComponentType.Thumbnail) return [component.media];
  if (component.type === ComponentType.Section) return inComponent(component.accessory);
  return component.type === ComponentType.Container ? component.components.flatMap(inComponent) : [];
}
