import type { ContentBlock } from "@agentclientprotocol/sdk";
import { quote, tail } from "../../base/text.ts";
import type { PromptMessage } from "../../domain/entry.ts";
import type { SharedFile } from "../../domain/post.ts";
import type { AcpDeps } from "./deps.ts";

export interface Prompt {
  blocks: ContentBlock[];
  /** Which images were left out, and why. */
  notice?: string;
}

export async function promptOf(
  deps: AcpDeps,
  messages: PromptMessage[],
  agent: { name: string; takesImages: boolean },
): Promise<Prompt> {
  const blocks: ContentBlock[] = [{ type: "text", text: messages.map(({ text }) => text).join("\n\n") }];
  const skipped: string[] = [];
  for (const { blobId, name, mediaType } of messages.flatMap(({ images }) => images)) {
    const data = agent.takesImages ? await deps.readBlob(blobId) : undefined;
    if (data) blocks.push({ type: "image", data, mimeType: mediaType });
    else skipped.push(quote(name, 60));
  }
  if (skipped.length === 0) return { blocks };
  const why = agent.takesImages ? "no longer stored, so send it again" : `${agent.name} takes no images`;
  return { blocks, notice: `Skipped ${skipped.join(", ")}: ${why}.` };
}

function nameFor(uri: string | null | undefined, stem: string, mimeType: string | null | undefined): string {
  const last = uri?.startsWith("data:") ? undefined : uri?.split(/[?#]/)[0]?.split(/[/\\]/).at(-1);
  const extension = /^\w+\/(?:x-)?([a-z0-9]{1,8})\b/.exec(mimeType ?? "")?.[1] ?? "bin";
  return tail(last || `${stem}.${extension === "plain" ? "txt" : extension}`, 100);
}

/** The file that a block carries. A link is never followed: it could name any file of the bot's. */
export function fileOf(block: ContentBlock): SharedFile | undefined {
  if (block.type === "image") return { name: nameFor(block.uri, "image", block.mimeType), base64: block.data };
  if (block.type === "audio") return { name: nameFor(undefined, "audio", block.mimeType), base64: block.data };
  if (block.type !== "resource") return undefined;
  const { resource } = block;
  const base64 = "blob" in resource ? resource.blob : Buffer.from(resource.text).toString("base64");
  return { name: nameFor(resource.uri, "file", resource.mimeType), base64 };
}

export function textOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type !== "resource_link") return "";
  return /^https?:\/\/\S+$/.test(block.uri) ? ` <${block.uri}> ` : quote(block.uri);
}
