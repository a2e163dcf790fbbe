import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PNG } from "pngjs";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { project } from "../../src/config/projects.ts";
import { previewLines } from "../../src/tasks/previews/card.ts";
import { comparePage } from "../../src/tasks/previews/compare.ts";
import { propose } from "../../src/tasks/projects/proposals/propose.ts";
import { readPicture } from "../../src/workspace/browser/output.ts";

/** A white page, with one row in a shade of grey. */
function page(height, row = 0, shade = 255) {
  const picture = new PNG({ width: 390, height });
  picture.data.fill(255).fill(Buffer.from([shade, shade, shade, 255]), row * 390 * 4, (row + 1) * 390 * 4);
  return PNG.sync.write(picture);
}

const npm = (scripts, more) => ({ "package.json": JSON.stringify({ scripts }), ...more });

// biome-ignore format: a table
test.each([
  [npm({ dev: "vite" }), "npm run dev", 5173],
  [npm({ dev: "vite" }, { "vite.config.ts": "export default { server: {\n  port: 3001 } }" }), "npm run dev", 3001],
  [npm({ dev: "next dev -p 4000", start: "next start" }, { "yarn.lock": "" }), "yarn run dev", 4000],
  [npm({ start: "ng serve" }), "npm run start", 4200],
  [{ "manage.py": "", "requirements.txt": "django" }, ".venv/bin/python manage.py runserver", 8000],
  [npm({ dev: "vitest", start: "vite build --watch" }), undefined, undefined],
  [npm({ dev: "vite" }, { artisan: "" }), undefined, undefined],
])("the proposal for %j", async (files, run, port) => {
  const proposal = await propose({ names: Object.keys(files), read: async (name) => files[name] ?? "" });
  expect(proposal.preview).toEqual(run && { run, url: `http://localhost:${port}`, pages: ["/"] });
});

test("the setting takes only localhost, as people type it", () => {
  const parse = (preview) => project.safeParse({ source: "shop", preview: { run: "serve", ...preview } }).data?.preview;
  expect(parse({ url: "LOCALHOST:3000", pages: ["cart"] })).toEqual({
    run: "serve",
    url: "http://localhost:3000/",
    pages: ["/cart"],
  });
  expect(parse({ url: "https://shop.example" })).toBeUndefined();
});

test("a faint change far down a page is found and shown", async () => {
  const shots = { before: { picture: page(2000), faults: [] }, after: { picture: page(2000, 1200, 245), faults: [] } };
  const { picture } = await comparePage("/", shots, { clock: systemClock, turn: new AbortController() });
  const { data, width } = PNG.sync.read(Buffer.from(picture));
  expect([0, 500].map((x) => data[(200 * width + x) * 4])).toEqual([255, 245]);
});

test("the card does not call a page unchanged that it could not see", () => {
  const fault = { kind: "fails to load", detail: "it hangs\n`@everyone", isNew: false };
  expect(
    previewLines({
      pages: [
        { page: "/", looks: "same" },
        { page: "/cart", fault },
      ],
    }),
  ).toEqual(["🖼️ `/` did not change", "⚠️ `/cart` fails to load, as on the base: `it hangs '@everyone`"]);
});

test("a link, an oversized picture and a second header are not read", async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const small = page(10);
  const twice = Buffer.concat([small.subarray(0, 33), page(20).subarray(8)]);
  for (const [name, data] of Object.entries({ small, tall: page(11), twice })) writeFileSync(join(folder, name), data);
  symlinkSync("small", join(folder, "link"));
  const read = ["small", "tall", "twice", "link"].map((name) => readPicture(join(folder, name), 390, 10));
  expect(await Promise.all(read)).toEqual([small, undefined, undefined, undefined]);
});
