import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { imageTypeOf, LARGEST_IMAGE, type LoadedImage } from "../../base/images.ts";
import { megabytes } from "../../base/text.ts";
import type { ToolOutput } from "../../tools/tool.ts";

const MOST_IMAGES = 8;

/** A server's result as the model gets it. What a model cannot take is named in its place. */
export async function outputOf({ content, structuredContent, isError }: CallToolResult): Promise<ToolOutput> {
  const images: LoadedImage[] = [];

  async function takeBinary(base64: string, label = "binary data"): Promise<string> {
    const data = Buffer.from(base64, "base64");
    const mediaType = await imageTypeOf(data);
    if (!mediaType) return `[Left out: ${label}, which the model cannot take]`;
    if (data.length > LARGEST_IMAGE) return `[Left out: an image over ${megabytes(LARGEST_IMAGE)}]`;
    if (images.length === MOST_IMAGES) return `[Left out: an image after the first ${MOST_IMAGES}]`;
    images.push({ mediaType, base64: data.toString("base64") });
    return `[Image ${images.length}]`;
  }

  async function textOf(block: ContentBlock): Promise<string> {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `[${block.name}](${block.uri})`;
    if (block.type !== "resource") return takeBinary(block.data, block.mimeType);
    const { resource } = block;
    return "text" in resource ? resource.text : takeBinary(resource.blob, resource.mimeType);
  }

  const lines: string[] = [];
  for (const block of content) lines.push(await textOf(block));
  // A server that also sends text repeats the same facts in it.
  if (structuredContent !== undefined && !content.some(({ type }) => type === "text"))
    lines.push(JSON.stringify(structuredContent));
  return { text: lines.join("\n"), failed: isError, images };
}
