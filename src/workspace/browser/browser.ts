import { mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { PageFault } from "../../domain/preview.ts";
import { removeTree } from "../files/files.ts";
import { requireBash, shellWord } from "../programs/shell.ts";
import { requireChromium } from "./chromium.ts";
import { readPicture, readSmallFile } from "./output.ts";
import { RUNNER_MODULES, type RunnerReport, type RunnerRequest, runnerSource, type Server } from "./runner.ts";

export const PHONE = { width: 390, height: 844 };
const PAGE_MS = 45 * SECOND;
const SERVER_START_MS = 2 * MINUTE;
const LARGEST_REPORT = 2 ** 18;
const LARGEST_TEXT = 2 ** 23;

export interface Visit extends Pick<RunnerRequest, "folder" | "urls" | "viewport" | "mostHeight"> {
  server?: Pick<Server, "line" | "port" | "sharesLocalhost"> & { startMs?: number };
  pageMs?: number;
}

export interface Shot {
  /** A PNG. Unset where the page hung or could not be reached. */
  picture?: Buffer;
  faults: PageFault[];
}

/** Runs a shell line where the pages are served. In the sandbox it needs those folders. */
export type RunLine = (
  line: string,
  access: { read: string[]; write: string[] },
) => Promise<{ summary: string; output: string }>;

export const pageFault = z.object({ kind: z.enum(["throws", "fails to load", "shows a secret"]), detail: z.string() });

const runnerReport: z.ZodType<RunnerReport> = z.object({
  faults: z.array(z.array(pageFault)),
  failure: z
    .object({ cause: z.enum(["port-taken", "server-ended", "server-silent", "browser"]), output: z.string() })
    .optional(),
});

/** One shot for each address, or a `Refusal` with the cause. `folder` is made and removed. */
export async function takeShots(settings: Settings, visit: Visit, run: RunLine): Promise<Shot[]> {
  const { folder, urls } = visit;
  const server = visit.server && { startMs: SERVER_START_MS, bash: requireBash(settings), ...visit.server };
  const request: RunnerRequest = { pageMs: PAGE_MS, ...visit, server, chromium: requireChromium(settings) };
  const playwright = dirname(createRequire(import.meta.url).resolve("playwright-core/package.json"));
  const words = [process.execPath, "-e", runnerSource(), JSON.stringify(request), ...RUNNER_MODULES, playwright];
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const access = { read: [playwright, process.execPath], write: [folder] };
    const { summary, output } = await run(`exec ${words.map(shellWord).join(" ")}`, access);
    const report = await readReport(folder);
    if (!report) throw new Refusal(`The browser stopped early (${summary})${causeIn(settings, output)}.`);
    if (report.failure) throw new Refusal(describeFailure(settings, report.failure, server));
    const shots: Shot[] = [];
    for (const index of urls.keys()) shots.push(await readShot(settings, visit, index, report.faults[index] ?? []));
    return shots;
  } finally {
    await removeTree(folder);
  }
}

async function readShot({ secrets }: Settings, visit: Visit, index: number, seen: PageFault[]): Promise<Shot> {
  const { folder, viewport, mostHeight } = visit;
  const faults = secrets.hideIn(seen);
  const picture = await readPicture(join(folder, `${index}.png`), viewport.width, mostHeight);
  const text = (await readSmallFile(join(folder, `${index}.txt`), LARGEST_TEXT))?.toString();
  const unreadable: PageFault = { kind: "fails to load", detail: "its picture is too large, or damaged" };
  if (!picture || text === undefined) return { faults: faults.length > 0 ? faults : [unreadable] };
  // A secret cannot be hidden in a picture.
  if (secrets.hide(text) !== text)
    return { faults: [{ kind: "shows a secret", detail: "no picture was kept" }, ...faults] };
  return { picture, faults };
}

async function readReport(folder: string): Promise<RunnerReport | undefined> {
  const data = await readSmallFile(join(folder, "report.json"), LARGEST_REPORT);
  try {
    return data && runnerReport.parse(JSON.parse(data.toString()));
  } catch (cause) {
    throw new Refusal("The browser's report is damaged.", { cause });
  }
}

function describeFailure(
  settings: Settings,
  { cause, output }: Required<RunnerReport>["failure"],
  server: Server | undefined,
): string {
  const said = causeIn(settings, output);
  if (cause === "browser" || !server) return `Chromium did not start${said}.`;
  const { line, port, startMs } = server;
  if (cause === "port-taken") return `Another program holds port ${port}. Give \`preview\` a free one.`;
  if (cause === "server-ended") return `${quote(line, 60)} ended before it opened port ${port}${said}.`;
  return `${quote(line, 60)} did not open port ${port} in ${formatDuration(startMs)}${said}.`;
}

/** The line of a program's output that says most, to follow a clause. */
function causeIn({ secrets }: Settings, output: string): string {
  const lines = secrets
    .hide(stripVTControlCharacters(output))
    .split("\n")
    .filter((line) => line.trim());
  const line = lines.find((each) => /error:|not found|missing|localhost:/i.test(each)) ?? lines.at(-1);
  return line ? `: ${quote(line, 150)}` : "";
}
