import type { Action, Outcome, Update, Upload } from "../protocol.ts";

const STOPPED = "The demo has stopped. Start it again, and open the new link.";
/** Kept for each tab, so two tabs can be two people. */
const PERSON_KEY = `person${location.hash}`;

export function switchTo(name: string): void {
  sessionStorage.setItem(PERSON_KEY, name);
  location.reload();
}

async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = {
    authorization: `Bearer ${location.hash.slice(1)}`,
    "demo-person": sessionStorage.getItem(PERSON_KEY) ?? "",
  };
  const response = await fetch(path, { ...init, headers }).catch(reportStopped);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function reportStopped(cause?: unknown): never {
  throw new Error(STOPPED, { cause });
}

export async function act(action: Action): Promise<Outcome> {
  return (await request("/api/actions", { method: "POST", body: JSON.stringify(action) })).json();
}

export async function download(path: string): Promise<Blob> {
  return (await request(path)).blob();
}

/** Rejects with the reason once no more will come. */
export async function followUpdates(apply: (update: Update) => void): Promise<never> {
  const reader = (await request("/api/updates")).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read().catch(reportStopped);
    if (!chunk || chunk.done) return reportStopped();
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) apply(JSON.parse(line));
  }
}

export function uploadOf(file: File): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
