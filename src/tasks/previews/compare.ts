import { type Computation, type ComputeContext, compute } from "../../base/compute.ts";
import { Refusal } from "../../base/errors.ts";
import type { PagePreview } from "../../domain/preview.ts";
import { PHONE, type Shot } from "../../workspace/browser/browser.ts";

interface Pictures {
  /** Unset where the base has no such page. */
  before?: Uint8Array;
  after: Uint8Array;
  screen: { width: number; height: number };
}

type Libraries = [typeof import("pngjs"), typeof import("pixelmatch")];

/** Where the two differ, it gives one screen of each around the first difference, side by side. */
const SIDE_BY_SIDE: Computation<Pictures, Uint8Array | "same" | "damaged", Libraries> = {
  library: ["pngjs", "pixelmatch"],
  advice: "The pictures could not be compared.",
  run: ({ before, after, screen }, [{ PNG }, { default: pixelmatch }]) => {
    const [gap, margin] = [12, 200];
    let decoded: (InstanceType<typeof PNG> | undefined)[];
    try {
      decoded = [before, after].map((data) => data && PNG.sync.read(Buffer.from(data)));
    } catch {
      return "damaged";
    }
    const { width } = screen;
    const height = Math.max(screen.height, ...decoded.map((picture) => picture?.height ?? 0));
    // Grey stands for what lies beyond a page's end.
    const grey = (size: typeof screen): InstanceType<typeof PNG> => {
      const canvas = new PNG(size);
      canvas.data.fill(Buffer.from([128, 128, 128, 255]));
      return canvas;
    };
    const sides = [grey({ width, height }), grey({ width, height })] as const;
    for (const [index, side] of sides.entries()) {
      const picture = decoded[index];
      if (picture) PNG.bitblt(picture, side, 0, 0, picture.width, picture.height);
    }
    const mask = new Uint8Array(width * height * 4);
    // The same browser draws both, so even a slight change of shade is meant.
    const options = { threshold: 0.01, includeAA: true, diffMask: true };
    if (pixelmatch(sides[0].data, sides[1].data, mask, width, height, options) === 0) return "same";

    const firstRow = Math.floor(mask.findIndex((byte) => byte > 0) / 4 / width);
    const top = firstRow < screen.height - margin ? 0 : Math.min(firstRow - margin, height - screen.height);
    const both = grey({ width: 2 * width + gap, height: screen.height });
    for (const [index, side] of sides.entries())
      PNG.bitblt(side, both, 0, top, width, screen.height, index * (width + gap), 0);
    return PNG.sync.write(both, { colorType: 2 });
  },
};

export interface ComparedPage extends PagePreview {
  /** A PNG of before and after, if it looks different. */
  picture?: Uint8Array;
}

export async function comparePage(
  page: string,
  { before, after }: { before?: Shot; after: Shot },
  context: ComputeContext,
): Promise<ComparedPage> {
  const added = after.faults.find(({ detail }) => !before?.faults.some((old) => old.detail === detail));
  // An old fault matters only where it keeps the page from being seen.
  const old = after.faults.find(({ kind }) => kind !== "throws");
  const fault = added ? { ...added, isNew: true } : old && { ...old, isNew: false };
  if (!after.picture) return { page, fault };
  const result = await compute(SIDE_BY_SIDE, { before: before?.picture, after: after.picture, screen: PHONE }, context);
  if (result === "damaged") throw new Refusal("The browser's picture is damaged.");
  return result === "same" ? { page, fault, looks: "same" } : { page, fault, looks: "changed", picture: result };
}
