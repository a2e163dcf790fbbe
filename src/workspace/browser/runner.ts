// These functions run in a process of their own, inside the sandbox. It gets them as source text, so they may refer
// only to their arguments, to globals and to each other.
import type { Browser, Page } from "playwright-core";
import type { PageFault } from "../../domain/preview.ts";

export interface RunnerRequest {
  chromium: string;
  /** Gets `report.json`, and for each address a PNG and its text, named by its index. */
  folder: string;
  urls: string[];
  viewport: { width: number; height: number };
  /** Of a longer page, only the top is taken. */
  mostHeight: number;
  pageMs: number;
  server?: Server;
}

/** A server to start first, and to end afterwards. */
export interface Server {
  bash: string;
  line: string;
  port: number;
  startMs: number;
  /** Other programs can listen on this localhost too. */
  sharesLocalhost: boolean;
}

export interface RunnerReport {
  /** For each address. */
  faults: PageFault[][];
  failure?: { cause: "port-taken" | "server-ended" | "server-silent" | "browser"; output: string };
}

/** `RUNNER_MODULES`, then Playwright. */
type Modules = [
  typeof import("node:fs"),
  typeof import("node:net"),
  typeof import("node:child_process"),
  typeof import("playwright-core"),
];

async function main(request: RunnerRequest, modules: Modules): Promise<void> {
  const [fs] = modules;
  const visit = (): Promise<RunnerReport> => visitAll(request, modules);
  const report = await (request.server ? whileServing(request.server, modules, visit) : visit());
  fs.writeFileSync(`${request.folder}/report.json`, JSON.stringify(report));
  process.exit();
}

function pause(ms: number): Promise<undefined> {
  return new Promise((resolve) => setTimeout(() => resolve(undefined), ms));
}

/** Whether it came true in time. */
async function until(check: () => Promise<boolean>, ms: number): Promise<boolean> {
  for (const end = performance.now() + ms; performance.now() < end; await pause(100)) if (await check()) return true;
  return false;
}

async function isListening(port: number, [, net]: Modules): Promise<boolean> {
  const answers = (host: string): Promise<boolean> =>
    new Promise((resolve) => {
      const socket = net.connect(port, host, () => resolve(Boolean(socket.destroy())));
      socket.on("error", () => resolve(false));
    });
  return (await answers("127.0.0.1")) || answers("::1");
}

async function whileServing(
  { bash, line, port, startMs, sharesLocalhost }: Server,
  modules: Modules,
  visit: () => Promise<RunnerReport>,
): Promise<RunnerReport> {
  const [, , { spawn }] = modules;
  const taken: RunnerReport = { faults: [], failure: { cause: "port-taken", output: "" } };
  if (await isListening(port, modules)) return taken;

  const server = spawn(bash, ["-c", line], { detached: true, env: { ...process.env, BROWSER: "none" } });
  let output = "";
  let hasEnded = false;
  for (const stream of [server.stdout, server.stderr])
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-20_000);
    });
  server.on("close", () => {
    hasEnded = true;
  });
  const isSettled = await until(async () => hasEnded || isListening(port, modules), startMs);
  if (hasEnded || !isSettled)
    return { faults: [], failure: { cause: hasEnded ? "server-ended" : "server-silent", output } };

  const report = await visit();
  if (!sharesLocalhost) return report;
  // Another program may have taken the port while the server started. Then the port outlasts the server.
  if (!hasEnded && server.pid) process.kill(-server.pid);
  return (await until(async () => !(await isListening(port, modules)), 10_000)) ? report : taken;
}

function firstLineOf(error: unknown): string {
  const [line = ""] = String(error instanceof Error ? error.message : error).split("\n");
  return line.replace(/^(page|browserType)\.\w+: /, "").slice(0, 500);
}

async function visitAll(request: RunnerRequest, [fs, , , { chromium }]: Modules): Promise<RunnerReport> {
  let browser: Browser;
  try {
    browser = await chromium.launch({ executablePath: request.chromium, args: ["--disable-gpu", "--disable-quic"] });
  } catch (error) {
    return { faults: [], failure: { cause: "browser", output: firstLineOf(error) } };
  }
  const faults: PageFault[][] = [];
  for (const [index, url] of request.urls.entries()) {
    const { viewport, pageMs } = request;
    const page = await browser.newPage({
      ...{ viewport, reducedMotion: "reduce", acceptDownloads: false },
      // A development server signs its own certificate.
      ignoreHTTPSErrors: url.startsWith("https:"),
    });
    page.setDefaultTimeout(0);
    const seen = watchForFaults(page, new URL(url).origin);
    const outcome = await Promise.race([photograph(page, url, request).catch(firstLineOf), pause(pageMs)]);
    if (typeof outcome === "object") {
      fs.writeFileSync(`${request.folder}/${index}.png`, outcome.picture);
      fs.writeFileSync(`${request.folder}/${index}.txt`, outcome.text);
    } else seen.push({ kind: "fails to load", detail: outcome ?? `it hangs for over ${pageMs / 1000}s` });
    faults.push([...seen]);
    await Promise.race([page.close(), pause(5000)]);
  }
  await Promise.race([browser.close(), pause(5000)]);
  return { faults };
}

/** Gives a list that grows as the page fails. */
function watchForFaults(page: Page, origin: string): PageFault[] {
  const faults: PageFault[] = [];
  const add = (fault: PageFault): unknown => faults.length < 10 && faults.push(fault);
  page.on("pageerror", (error) => add({ kind: "throws", detail: firstLineOf(error) }));
  page.on("response", (response) => {
    const [request, status, url] = [response.request(), response.status(), new URL(response.url())];
    const isPage = request.isNavigationRequest() && request.frame() === page.mainFrame();
    // A development server reloads the page once it has bundled the dependencies.
    if (isPage) faults.length = 0;
    const isCode = url.origin === origin && ["script", "stylesheet"].includes(request.resourceType());
    if (status >= 400 && (isPage || isCode))
      add({ kind: "fails to load", detail: `HTTP ${status}${isPage ? "" : ` for ${url.pathname.slice(0, 200)}`}` });
  });
  return faults;
}

async function photograph(
  page: Page,
  url: string,
  { viewport, mostHeight }: RunnerRequest,
): Promise<{ picture: Buffer; text: string }> {
  await page.goto(url);
  let last: Buffer | undefined;
  // Until two in a row are alike. Each waits for the fonts.
  for (let attempt = 1; ; attempt++) {
    try {
      // A page that polls is never idle.
      await Promise.race([page.waitForLoadState("networkidle"), pause(last ? 0 : 5000)]);
      await page.evaluate(`for (const image of document.images) image.loading = "eager"`);
      await pause(200);
      const clip = { x: 0, y: 0, width: viewport.width, height: mostHeight };
      const picture = await page.screenshot({ fullPage: true, clip, animations: "disabled" });
      if (new URL(page.url()).origin !== new URL(url).origin) break;
      if (last?.equals(picture) || attempt >= 4) return { picture, text: await textOf(page) };
      last = picture;
    } catch (error) {
      // A reload cuts either call short.
      if (attempt >= 4) throw error;
    }
  }
  throw new Error(`it leads to ${new URL(page.url()).origin}`);
}

/** Unlike `innerText`, it has what fields hold and what is in shadow roots, such as a dev server's error overlay. */
async function textOf(page: Page): Promise<string> {
  const frames = page.frames().filter((frame) => frame.url());
  return (await Promise.all(frames.map((frame) => frame.locator(":root").ariaSnapshot()))).join("\n");
}

export const RUNNER_MODULES = ["node:fs", "node:net", "node:child_process"];

/** For `node -e`, whose arguments are the request and then the modules. */
export function runnerSource(): string {
  const helpers = [pause, until, isListening, whileServing, firstLineOf, visitAll, watchForFaults, photograph, textOf];
  return `${helpers.join("\n")}
    (${main})(JSON.parse(process.argv[1]), process.argv.slice(2).map((name) => require(name)));`;
}
