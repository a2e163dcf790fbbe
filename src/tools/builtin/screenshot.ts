import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { LARGEST_IMAGE } from "../../base/images.ts";
import { quote, unquote } from "../../base/text.ts";
import { localUrlOf } from "../../domain/preview.ts";
import { defineTool } from "../tool.ts";
import { startCommand } from "./exec.ts";

/** Providers refuse a longer side once a conversation holds many images. */
const LONGEST_SIDE = 2000;
const LIMITS = { keptChars: 10_000, maxOutputBytes: 2 ** 20, timeoutMs: 2 * MINUTE };

function requireLocal(typed: string): URL {
  const url = localUrlOf(unquote(typed));
  if (!url) throw new Refusal(`${quote(typed)} is not on localhost. Give an address such as http://localhost:5173/.`);
  return url;
}

export const screenshotTool = defineTool({
  name: "screenshot",
  group: "ui",
  // A project's sessions get it on top of `coding`.
  profiles: [],
  description: "See a page on your own localhost in a browser. Start its server in the background first.",
  input: z.object({
    url: z.string().describe("Such as http://localhost:5173/cart"),
    width: z.int().min(200).max(LONGEST_SIDE).optional().describe("In pixels; default a phone's"),
  }),
  subject: ({ url }) => url,
  approval({ url }, { sandboxed }) {
    const { href, origin } = requireLocal(url);
    // Outside the sandbox, localhost is the machine's, with whatever else listens there.
    if (sandboxed) return undefined;
    return {
      kind: "approval",
      language: "",
      title: "Look at a page on this machine",
      detail: href,
      offersSession: true,
      covers: origin,
    };
  },
  async run({ url, width }, context) {
    const { settings, processes, turn } = context;
    const { PHONE, takeShots } = await import("../../workspace/browser/browser.ts");
    const { href } = requireLocal(url);
    const folder = join(await processes.sandbox.folderOf(turn.session.key), `screenshot-${randomUUID()}`);
    const visit = {
      folder,
      urls: [href],
      viewport: { ...PHONE, width: width ?? PHONE.width },
      mostHeight: LONGEST_SIDE,
    };
    const [shot] = await takeShots(settings, visit, async (line, access) => {
      // Chromium calls its maker's hosts, which nobody should be asked to allow.
      const command = await startCommand(line, "foreground", LIMITS, context, {
        ...access,
        isUnwanted: async () => true,
      });
      const { summary } = await command.runToEnd(turn.signal);
      return { summary, output: command.output.since(0) };
    });
    const faults = shot?.faults.map(({ kind, detail }) => `The page ${kind}: ${quote(detail)}`) ?? [];
    if (!shot?.picture) return { text: faults.join("\n"), failed: true };
    if (shot.picture.length > LARGEST_IMAGE) throw new Refusal("The picture is too large. Give a smaller width.");
    return {
      text: [`${href} at ${visit.viewport.width} pixels wide.`, ...faults].join("\n"),
      images: [{ mediaType: "image/png", base64: shot.picture.toString("base64") }],
    };
  },
});
