import { z } from "zod";
import type { PreviewSettings } from "../../../domain/preview.ts";
import { firstOf, readJson, type TopFolder } from "./stack.ts";

/** How a script starts each development server, and the port that it then takes. */
const SERVERS: [command: RegExp, port: number][] = [
  [/\b(vite(?! build| preview)|react-router dev|remix vite:dev)(\s|$)/, 5173],
  [/\b(next( dev| -|$)|nux[ti]( dev|$)|react-scripts start|docusaurus start)/, 3000],
  [/\bastro dev\b/, 4321],
  [/\bng serve\b/, 4200],
  [/\bgatsby develop\b/, 8000],
  [/\b(vue-cli-service serve|webpack serve|webpack-dev-server|eleventy --serve)\b/, 8080],
];
const VITE_CONFIGS = ["ts", "js", "mts", "mjs"].map((extension) => `vite.config.${extension}`);

const manifest = z.object({ scripts: z.record(z.string(), z.string().catch("")) }).catch({ scripts: {} });

export const servedAt = (run: string, port: number | string): PreviewSettings => ({
  run,
  url: `http://localhost:${port}`,
  pages: ["/"],
});

/** For the first of the usual scripts that starts a known server. */
export async function nodePreview(top: TopFolder, manager: string): Promise<PreviewSettings | undefined> {
  // In Laravel and Rails, Vite serves only the assets.
  if (firstOf(top, "artisan", "config.ru")) return undefined;
  const { scripts } = manifest.parse(await readJson(top, "package.json"));
  for (const name of ["dev", "develop", "start", "serve"]) {
    const script = scripts[name]?.trim() ?? "";
    const [, usual] = SERVERS.find(([command]) => command.test(script)) ?? [];
    if (!usual) continue;
    const config = await top.read(firstOf(top, ...VITE_CONFIGS) ?? "");
    const [, given] =
      /(?:--port[= ]|\s-p |\bPORT=)(\d{2,5})\b/.exec(script) ??
      /\bserver: ?\{[^{}]{0,500}?\bport: ?(\d{2,5})\b/.exec(config) ??
      [];
    return servedAt(`${manager} run ${name}`, given ?? usual);
  }
  return undefined;
}
