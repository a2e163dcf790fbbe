import { relative, resolve } from "node:path";
import type { Diff, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { formatPatch, OMIT_HEADERS } from "diff";
import { z } from "zod";
import { oneLine } from "../../base/text.ts";
import type { ToolView } from "../../domain/post.ts";
import { isWithin } from "../../workspace/files/paths.ts";
import { hunksBetween } from "./hunks.ts";
import { mcpServerOf } from "./tool-server/call-origin.ts";

const MOST_REMEMBERED = 200;

const commandText = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .catch(undefined);
const commandInput = z.object({ command: commandText, cmd: commandText }).catch({});

/** `patch` over `call`, where a field that is null or left out stays as it was. */
function merge(call: ToolCallUpdate | undefined, patch: ToolCallUpdate): ToolCallUpdate {
  const merged = {
    toolCallId: patch.toolCallId,
    title: patch.title ?? call?.title,
    kind: patch.kind ?? call?.kind,
    status: patch.status ?? call?.status,
    rawInput: patch.rawInput ?? call?.rawInput,
    locations: patch.locations?.length ? patch.locations : call?.locations,
    // The patch that ends an edit often replaces its diff with a line of text.
    content: hasDiff(call) && !hasDiff(patch) ? call?.content : (patch.content ?? call?.content),
    _meta: patch._meta ? { ...call?._meta, ...patch._meta } : call?._meta,
  };
  // codex gives the call of an MCP tool the kind of a command.
  return merged.kind === "execute" && mcpServerOf(merged) ? { ...merged, kind: "other" } : merged;
}

function hasDiff(call: ToolCallUpdate | undefined): boolean {
  return call?.content?.some(({ type }) => type === "diff") ?? false;
}

export function isOver({ status }: ToolCallUpdate): boolean {
  return status === "completed" || status === "failed";
}

export function viewOf({ toolCallId, title, kind, status }: ToolCallUpdate): ToolView {
  const shown = status === "completed" ? "done" : status === "failed" ? "failed" : "running";
  return { id: toolCallId, title: oneLine(title || kind || "tool", 200), status: shown };
}

export function commandOf({ rawInput }: ToolCallUpdate): string | undefined {
  const { command, cmd } = commandInput.parse(rawInput);
  const words = command ?? cmd;
  if (!Array.isArray(words)) return words;
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** The file's name on a line of its own, then its changes. A file outside `folder` keeps its whole path. */
function patchOf({ path, oldText, newText }: Diff, folder: string): string {
  const whole = resolve(folder, path);
  const name = isWithin(folder, whole) ? relative(folder, whole) : whole;
  const hunks = hunksBetween(oldText ?? "", newText);
  const marked = (mark: string, text: string): string => (text ? `${text.replace(/^/gm, mark)}\n` : "");
  const changes = hunks
    ? formatPatch(
        { oldFileName: name, newFileName: name, oldHeader: undefined, newHeader: undefined, hunks },
        OMIT_HEADERS,
      )
    : `${marked("-", oldText ?? "")}${marked("+", newText)}`;
  return `${name}${typeof oldText === "string" ? "" : " (new file)"}\n${changes}`;
}

export function diffOf({ content }: ToolCallUpdate, folder: string): string {
  return (content ?? []).flatMap((part) => (part.type === "diff" ? [patchOf(part, folder)] : [])).join("\n");
}

export function outputOf({ content }: ToolCallUpdate): string {
  return (content ?? [])
    .flatMap((part) => (part.type === "content" && part.content.type === "text" ? [part.content.text] : []))
    .join("\n");
}

/** An agent's latest tool calls, each with its patches applied. */
export class ToolCalls {
  readonly #calls = new Map<string, ToolCallUpdate>();

  get(id: string): ToolCallUpdate | undefined {
    return this.#calls.get(id);
  }

  /** Of one that is over, only enough is kept to know a late patch for it. */
  apply(patch: ToolCallUpdate): ToolCallUpdate {
    const call = merge(this.#calls.get(patch.toolCallId), patch);
    const { toolCallId, title, kind, status } = call;
    this.#calls.set(toolCallId, isOver(call) ? { toolCallId, title, kind, status } : call);
    const [oldest] = this.#calls.keys();
    if (oldest !== undefined && this.#calls.size > MOST_REMEMBERED) this.#calls.delete(oldest);
    return call;
  }

  /** Either of a call and its permission request may hold what the other lacks. */
  enrich(request: ToolCallUpdate): ToolCallUpdate {
    const call = this.#calls.get(request.toolCallId);
    return call && !isOver(call) ? this.apply({ ...request, status: undefined }) : merge(call, request);
  }

  forget(id: string): void {
    this.#calls.delete(id);
  }

  unfinished(): ToolCallUpdate[] {
    return [...this.#calls.values()].filter((call) => !isOver(call));
  }
}
