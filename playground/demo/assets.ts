import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

export interface Asset {
  type: string;
  body: Buffer;
}

/** The page's files by their address. They are read up front, so no request ever names a path on disk. */
export function loadAssets(): Map<string, Asset> {
  const root = dirname(createRequire(import.meta.url).resolve("bobbin/package.json"));
  const assets = new Map<string, Asset>();
  for (const folder of [join(root, "playground/demo/static"), join(root, "dist/playground/demo/page")]) {
    for (const name of readdirSync(folder)) {
      const type = TYPES[extname(name)];
      if (type) assets.set(name === "index.html" ? "/" : `/${name}`, { type, body: readFileSync(join(folder, name)) });
    }
  }
  return assets;
}
