import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { PNG } from "pngjs";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { QUIET_MS } from "../../src/tasks/evidence.ts";
import { PHONE, takeShots } from "../../src/workspace/browser/browser.ts";
import { startShop } from "../shipping/shop.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { writeFiles } from "../support/repository.ts";
import { PREVIEW, SITE } from "./site.ts";

/** Chromium starts three times, below the priority of the tests beside it. */
const WITH_BROWSER = { timeout: 240_000 };

/** Lets the thread fall quiet, and waits for the card's line on its pages. */
function previewed(bot, thread) {
  bot.clock.advance(QUIET_MS);
  return bot.discord.waitFor(() => bot.posts(thread).find(({ content }) => content.includes("🖼️")), 120_000);
}

const filesIn = (bot, folder) => readdirSync(join(bot.dataDir, folder), { recursive: true });

test("a native agent's changed page shows on its card, and a later edit keeps the upload", WITH_BROWSER, async () => {
  const { bot, task, edit } = await startShop({ files: SITE, project: { sandbox: true, preview: PREVIEW } });
  const { thread, card } = await task("cart.html", "<h1>Basket</h1><p>Total: 3</p>");
  const shown = await previewed(bot, thread);
  expect(shown.content).toContain("🖼️ `/cart` changed\n-# Before on the left, after on the right");
  expect(shown.id).toBe(card.id);
  expect(bot.posts(thread).filter(({ pinged }) => pinged.length > 0)).toEqual([shown]);
  const [{ id, filename }] = shown.attachments;
  expect([filename, shown.attachments.length]).toEqual(["1-cart-before-after.png", 1]);
  expect(PNG.sync.read(shown.files[0].data)).toMatchObject({ width: 792, height: 844 });

  // A second task on the same lines adds a line to the first one's card.
  const other = await task("cart.html", "<h1>Cart</h1><p>Total: 3</p><script>pay()</script>");
  await eventually(() => shown.content.includes(other.thread));
  expect(shown.attachments.map((each) => each.id)).toEqual([id]);
  const broken = await previewed(bot, other.thread);
  expect(broken.content).toContain("🖼️ No page changed\n⚠️ `/cart` now throws: `pay is not defined`");
  expect(filesIn(bot, "previews")).toHaveLength(1);

  const next = await edit(thread, "index.html", "<h1>Store</h1>");
  expect([next.content.includes("🖼️"), next.attachments]).toEqual([false, []]);
});

test("a coding agent looks at its own localhost, and its changed page shows on its card", WITH_BROWSER, async () => {
  const project = { sandbox: true, preview: { ...PREVIEW, pages: ["/cart"] } };
  const { bot, task } = await startShop({ runtime: "acp", files: SITE, project });
  const { thread } = await task("cart.html", "<h1>Basket</h1>");
  expect((await previewed(bot, thread)).content).toContain("🖼️ `/cart` changed");

  const serve = "[[run node serve.cjs 5173 > /dev/null 2>&1 &]]";
  bot.owner.say(thread, `${serve} [[call screenshot {"url": "localhost:5173/cart"}]]`);
  await eventually(() => expect(bot.texts(thread).join()).toMatch(/Result: .*390 pixels wide\. image\/png/), 60_000);
});

test("a native agent sees its page, and only a project's sessions have the tool", async () => {
  const steps = [
    call("exec", { command: PREVIEW.run, background: true }),
    call("screenshot", { url: "file:///index.html" }),
    call("screenshot", { url: "http://localhost:5173/gone", width: 800 }),
  ];
  const script = ({ prompt }) => (prompt.includes("look") && steps.shift()) || "Done.";
  const { bot, startTask } = await startShop({ files: SITE, project: { sandbox: true }, script });
  const thread = await startTask("look");
  await eventually(() => expect(bot.texts(thread).join()).toContain("No changes"), 60_000);
  const sent = JSON.stringify(bot.model.requests.at(-1));
  expect(sent).toContain("is not on localhost");
  expect(sent).toContain("at 800 pixels wide.\\nThe page fails to load: `HTTP 404`");
  expect(sent).toContain("image/png");

  await bot.spawned("hello", { worktree: false });
  expect(bot.model.requests.at(-1).tools).not.toContain("screenshot");
});

test("outside the sandbox, a screenshot asks first", async () => {
  const script = ({ last }) => (last.role === "tool" ? last.text : call("screenshot", { url: "localhost:5173" }));
  const { bot, startTask } = await startShop({ script });
  const thread = await startTask("look");
  await bot.owner.click(await bot.shows(thread, "Look at a page on this machine"), "Deny");
  await bot.shows(thread, "denied this, so it did not run");
});

test("a port that is taken and a server that ends each cost one line, and docs alone cost nothing", async () => {
  let requests = 0;
  const stranger = createServer((_, response) => response.end(String(++requests))).listen(0, "127.0.0.1");
  onTestFinished(() => void stranger.close());
  await once(stranger, "listening");
  const { port } = stranger.address();
  const preview = { run: "echo 'Error: no database'; echo bye; false", url: `localhost:${port}` };
  const { bot, task, tapMerge } = await startShop({ files: SITE, project: { preview } });
  const docs = await task("README.md", "Shop");
  const first = await task("cart.html", "Basket");
  expect((await previewed(bot, first.thread)).content).toContain(`No pictures. Another program holds port ${port}.`);
  expect(requests).toBe(0);
  expect(bot.texts(docs.thread).join()).not.toContain("🖼️");

  await once(stranger.close(), "close");
  const second = await task("index.html", "Store");
  const card = await previewed(bot, second.thread);
  expect(card.content).toContain(`ended before it opened port ${port}: \`Error: no database\`.`);
  await tapMerge(card, "Rename the shop");
  await bot.shows(second.thread, "**Merged**");
});

test("no browser, a silent server, a page that hangs and one that shows a secret each give their cause", async () => {
  const bot = await startBot({ start: false });
  const settings = loadSettings(bot.folder, bot.env);
  writeFiles(bot.workspace, { ...SITE, "index.html": "<script>while (true);</script>" });
  const run = async (line) => {
    const isolated = ["--unshare-net", "--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc"];
    const { stderr } = await promisify(execFile)("bwrap", [...isolated, "bash", "-c", line], { cwd: bot.workspace });
    return { summary: "exit code 0", output: stderr };
  };
  const server = { line: PREVIEW.run, port: 5173, sharesLocalhost: true };
  const visit = {
    folder: join(bot.folder, "shots"),
    urls: ["http://localhost:5173/"],
    viewport: PHONE,
    mostHeight: 900,
  };

  const bare = loadSettings(bot.folder, { ...bot.env, PATH: bot.workspace });
  await expect(takeShots(bare, visit, run)).rejects.toThrow("Chromium is not on Bobbin's PATH.");
  const silent = { ...server, line: "sleep 60", startMs: 1000 };
  await expect(takeShots(settings, { ...visit, server: silent }, run)).rejects.toThrow("did not open port 5173 in 1s.");
  expect(await takeShots(settings, { ...visit, server, pageMs: 1000 }, run)).toEqual([
    { faults: [{ kind: "fails to load", detail: "it hangs for over 1s" }] },
  ]);

  const overlay = `<p id=a></p><script>a.attachShadow({ mode: "open" }).innerHTML = "<pre>${bot.env.DISCORD_TOKEN}</pre>"</script>`;
  writeFiles(bot.workspace, { "index.html": overlay });
  const urls = [...visit.urls, "http://localhost:5173/cart"];
  expect(await takeShots(settings, { ...visit, urls, server }, run)).toEqual([
    { faults: [{ kind: "shows a secret", detail: "no picture was kept" }] },
    { faults: [], picture: expect.any(Buffer) },
  ]);
});
