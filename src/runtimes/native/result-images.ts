import type { LoadedImage } from "../../base/images.ts";
import type { PromptImage } from "../../domain/entry.ts";
import type { ModelEntry } from "../../domain/history.ts";

/**
 * Anthropic refuses large images in a request that has more than 20, and Gemini any request over 20 MB. Both limits
 * leave room for the text, and for the images that people sent.
 */
const MOST_IMAGES = 16;
const MOST_BASE64_CHARS = 12_000_000;

/** The older images of tool results, which a request has no room for. Half go at once, so a cached prefix lasts. */
export function imagesOverBudget(
  entries: ModelEntry[],
  loaded: ReadonlyMap<string, LoadedImage | undefined>,
): Set<PromptImage> {
  const dropped = new Set<PromptImage>();
  const kept: PromptImage[] = [];
  const isOver = (share: number): boolean =>
    kept.length > MOST_IMAGES * share ||
    kept.reduce((sum, { blobId }) => sum + (loaded.get(blobId)?.base64.length ?? 0), 0) > MOST_BASE64_CHARS * share;
  for (const image of entries.flatMap((entry) => (entry.kind === "tool-result" && entry.images) || [])) {
    kept.push(image);
    if (!isOver(1)) continue;
    while (isOver(0.5)) for (const oldest of kept.splice(0, 1)) dropped.add(oldest);
  }
  return dropped;
}
