import { quote } from "../../base/text.ts";
import type { SandboxConfig } from "../../config/sandbox.ts";

/** A program can make up any number of names. */
const MOST_TOLD = 20;

/** Which refused hosts each session's thread has heard of. */
export class RefusedHosts {
  readonly #told = new Map<string, Set<string>>();

  /** What to tell the thread, the first time. */
  noticeOf(owner: string, entry: string, { network }: SandboxConfig): string | undefined {
    const told = this.#told.get(owner) ?? new Set();
    if (told.has(entry) || told.size >= MOST_TOLD) return undefined;
    this.#told.set(owner, told.add(entry));
    const line = `sandbox: { network: [${[...network, entry].map((host) => JSON.stringify(host)).join(", ")}] }`;
    const last = told.size === MOST_TOLD ? " Further hosts are refused without a word." : "";
    return `The sandbox refused ${quote(entry)}. To allow it, put ${quote(line, 1000)} in \`agents.defaults\`, or in the agent's own entry, and restart Bobbin.${last}`;
  }

  forget(owner: string): void {
    this.#told.delete(owner);
  }
}
