import { randomUUID } from "node:crypto";
import type {
  PermissionOption,
  PermissionOptionKind,
  RequestPermissionResponse,
  ToolCallUpdate,
  ToolKind,
} from "@agentclientprotocol/sdk";
import { oneLine, quote } from "../../base/text.ts";
import type { Config } from "../../config/schema.ts";
import type { Allowance } from "../../domain/command-approval.ts";
import type { Approval } from "../../domain/question.ts";
import { grant, isGranted } from "../../tools/grants.ts";
import { EXEC } from "../../tools/spawn-traits.ts";
import type { Turn } from "../runtime.ts";
import { commandRequestOf } from "./command-request.ts";
import { commandOf, diffOf, outputOf } from "./tool-calls.ts";
import { SERVER_NAME } from "./tool-server/bobbin-server.ts";
import { mcpServerOf } from "./tool-server/call-origin.ts";

export type PermissionDecision = "once" | "session" | "deny" | "cancel";

const OPTION_KINDS: Record<PermissionDecision, PermissionOptionKind[]> = {
  once: ["allow_once", "allow_always"],
  session: ["allow_always", "allow_once"],
  deny: ["reject_once", "reject_always"],
  cancel: [],
};

const TITLES: Partial<Record<ToolKind, string>> = {
  execute: "Run a command",
  edit: "Change a file",
  delete: "Delete a file",
  move: "Move a file",
  read: "Read a file",
  search: "Search",
  fetch: "Fetch from the web",
  switch_mode: "Change its mode",
};

const WRITING_KINDS: ToolKind[] = ["edit", "delete", "move", "switch_mode"];

function describe({ call, folder }: PermissionRequest): Pick<Approval, "detail" | "language"> {
  const command = commandOf(call);
  const diff = diffOf(call, folder);
  if (diff) return { detail: call.kind === "execute" && command ? `${command}\n\n${diff}` : diff, language: "diff" };
  if (call.kind === "execute" && command) return { detail: command, language: "sh" };
  // gemini gives its command only as the title.
  if (call.kind === "execute" && call.title && !call.rawInput) return { detail: call.title, language: "sh" };

  const output = outputOf(call);
  // The input of a change of mode is the plan, which the text already holds.
  const input = call.kind === "switch_mode" && output ? undefined : JSON.stringify(call.rawInput, null, 2);
  const paths = (call.locations ?? []).map(({ path }) => path).filter((path) => !input?.includes(path));
  const parts = [call.title, ...paths, output, input === "{}" ? undefined : input];
  return { detail: parts.filter(Boolean).join("\n") || "The agent gave no details.", language: "" };
}

/** Who would remember "allow for this session", if anybody can without it outlasting the session. */
function keeperOf({ call: { kind }, options, savesRules }: PermissionRequest): "bobbin" | "agent" | undefined {
  if (savesRules && kind !== "edit") return kind === "execute" ? "bobbin" : undefined;
  // For a change of mode, "always" stands for one of the modes that ask less.
  return kind !== "switch_mode" && options.some((option) => option.kind === "allow_always") ? "agent" : undefined;
}

function approvalOf(request: PermissionRequest): Approval {
  const { call, options } = request;
  const offers = (kind: PermissionOptionKind): boolean => options.some((option) => option.kind === kind);
  const title = TITLES[call.kind ?? "other"] ?? "Use a tool";
  return {
    kind: "approval",
    title: offers("allow_always") && !offers("allow_once") ? `${title}, now and from now on` : title,
    ...describe(request),
    offersSession: keeperOf(request) !== undefined,
  };
}

function leadsToWriting({ kind, content }: ToolCallUpdate): boolean {
  return WRITING_KINDS.includes(kind ?? "other") || Boolean(content?.some(({ type }) => type === "diff"));
}

export interface PermissionRequest {
  call: ToolCallUpdate;
  options: PermissionOption[];
  withdrawn: AbortSignal;
  savesRules: boolean;
  isConfined: boolean;
  /** The session's workspace. */
  folder: string;
}

export async function decidePermission(
  turn: Turn,
  mode: Config["acp"]["permissionMode"],
  request: PermissionRequest,
): Promise<{ decision: PermissionDecision; allowedBy?: Allowance }> {
  const { call, withdrawn, isConfined } = request;
  if (turn.signal.aborted) return { decision: "cancel" };
  // Bobbin judges the call itself when it comes, and asks then if it must.
  const offersOnce = request.options.some(({ kind }) => kind === "allow_once");
  if (mode !== "deny-all" && offersOnce && mcpServerOf(call, request.options) === SERVER_NAME)
    return { decision: "once" };
  const isPlanning = turn.session.planning !== undefined;
  if (isPlanning && leadsToWriting(call)) return { decision: "deny" };
  const command = mode === "deny-all" ? undefined : commandRequestOf(call, turn.session.acp?.harness);
  // With no `allow_once`, any yes is the agent's own "always", and the approval has to say so.
  if (command && (mode === "approve-all" || offersOnce)) {
    const ask = mode === "approve-all" ? mode : "always";
    const verdict = await turn.approveCommand(randomUUID(), { ...command, ask, isConfined }, withdrawn);
    // Never the agent's "always": it would stop asking, and `alwaysAsk` could not hold.
    if ("allowedBy" in verdict) return { decision: "once", ...verdict };
    return { decision: verdict.deniedBy.decision === "lapsed" ? "cancel" : "deny" };
  }
  const isRead = call.kind === "read" || call.kind === "search";
  if (mode === "approve-all" && (isRead || isConfined || !isPlanning))
    return { decision: "once", allowedBy: { kind: mode } };
  if (mode === "approve-reads" && isRead) return { decision: "once" };
  if (mode === "deny-all") {
    const what = commandOf(call) ?? oneLine(call.title ?? "a tool", 200);
    await turn.notify(`Denied ${quote(what)}, because \`acp.permissionMode\` is \`deny-all\`.`);
    return { decision: "deny" };
  }
  const keptHere = !isPlanning && keeperOf(request) === "bobbin";
  if (keptHere && isGranted(turn.session, EXEC.name)) return { decision: "once", allowedBy: { kind: "session-grant" } };
  const approval = { ...approvalOf(request), ...(isPlanning && { offersSession: false }) };
  const answer = await turn.ask(randomUUID(), approval, withdrawn);
  if (answer.decision !== "once" && answer.decision !== "session")
    return { decision: answer.decision === "lapsed" ? "cancel" : "deny" };
  const { decision, by } = answer;
  if (keptHere && decision === "session") await turn.update((session) => grant(session, EXEC.name));
  return { decision: keptHere ? "once" : decision, allowedBy: { kind: "answer", decision, by } };
}

/** Ids and order differ between agents, so an option is found by its kind. */
export function responseFor(decision: PermissionDecision, options: PermissionOption[]): RequestPermissionResponse {
  const [option] = OPTION_KINDS[decision].flatMap((kind) => options.filter((each) => each.kind === kind));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
