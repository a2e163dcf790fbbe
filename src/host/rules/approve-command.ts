import { resolve } from "node:path";
import { idFrom } from "../../base/ids.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { audiencesOf } from "../../domain/audience.ts";
import type { CommandRequest, CommandVerdict } from "../../domain/command-approval.ts";
import type { Answer, Approval, RuleOffer } from "../../domain/question.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { grant, isGranted } from "../../tools/grants.ts";
import { EXEC } from "../../tools/spawn-traits.ts";
import type { Services } from "../../transport/services.ts";
import { isWithin } from "../../workspace/files/paths.ts";
import { realFolder, ruleAppliesTo, ruleFolderOf } from "./folder.ts";

export interface Asking {
  turn: Pick<Turn, "session" | "update">;
  /** The id that the question has, if it comes to one. */
  questionId: string;
  ask(approval: Approval): Promise<Answer>;
}

/** The one decision on whether a command runs, for both runtimes. It asks a person if nothing else allows it. */
export async function approveCommand(
  { settings, store }: Pick<Services, "settings" | "store">,
  request: CommandRequest,
  asking: Asking,
): Promise<CommandVerdict> {
  const { session } = asking.turn;
  const { line, title, ask, isConfined, tool = EXEC.name } = request;
  const { allow, alwaysAsk } = request.tool ? { allow: [], alwaysAsk: [] } : settings.config.tools.exec;
  const language = request.tool ? "" : "sh";
  const approval: Approval = { kind: "approval", title, detail: line, language, offersSession: false };
  // Outside the sandbox only a person can tell that it changes no file.
  if (session.planning && (!isConfined || request.tool))
    return askPerson(asking, tool, { ...approval, title: `${title} (no plan is approved yet)` });
  if (isConfined && ask !== "always") return { allowedBy: { kind: "confined" } };
  if (ask === "off") return { allowedBy: { kind: "ask-off" } };
  if (ask === "approve-all") return { allowedBy: { kind: "approve-all" } };

  const guard =
    !isConfined && alwaysAsk.length > 0 && (await import("./always-ask.ts")).entryAskingFor(line, alwaysAsk);
  if (guard) return askPerson(asking, tool, { ...approval, title: `${title} (${guard} always asks)` });

  const offer = await ruleOfferFor(settings, session, request);
  const entries = offer && allow.length > 0 && (await import("./allow-list.ts")).entriesAllowing(line, allow);
  if (entries) return { allowedBy: { kind: "config-rule", entries } };
  const ids = offer ? new Set([offer.id, ruleIdOf(request, offer.folder)]) : [];
  const found = await Promise.all([...ids].map((id) => store.rules.find(id)));
  const rule = found.find((each) => each && offer && ruleAppliesTo(each, session, offer.folder));
  // A rule that answered this very question while the worker was away: asking again collects the answer, and closes it.
  if (rule && rule.questionId !== asking.questionId)
    return { allowedBy: { kind: "standing-rule", ruleId: rule.id, by: rule.by } };
  if (isGranted(session, tool)) return { allowedBy: { kind: "session-grant" } };
  return askPerson(asking, tool, { ...approval, offersSession: true, offersRule: offer });
}

/** Undefined where rules do not apply: the command is not known for sure, or would run outside the workspace. */
async function ruleOfferFor(
  settings: Settings,
  session: Session,
  request: CommandRequest,
): Promise<RuleOffer | undefined> {
  const { line, cwd, isUncertain } = request;
  if (isUncertain) return undefined;
  const workspace = await realFolder(workspaceOf(settings, session));
  if (cwd && !isWithin(workspace, await realFolder(resolve(workspace, cwd)))) return undefined;
  const folder = await ruleFolderOf(settings, session);
  const privateTo = privatePlaceOf(session);
  const id = ruleIdOf(request, folder, privateTo);
  return { id, folder, command: settings.secrets.hide(line), privateTo, audiences: audiencesOf(session) };
}

function ruleIdOf({ line, tool }: CommandRequest, folder: string, privateTo?: string): string {
  return idFrom(tool ? "tool-rule" : "rule", JSON.stringify([folder, line, ...(privateTo ? [privateTo] : [])]));
}

async function askPerson({ turn, ask }: Asking, tool: string, approval: Approval): Promise<CommandVerdict> {
  const answer = await ask(approval);
  const { decision } = answer;
  if (!("by" in answer) || (decision !== "once" && decision !== "session" && decision !== "always"))
    return { deniedBy: answer };
  if (decision === "session") await turn.update((session) => grant(session, tool));
  return { allowedBy: { kind: "answer", decision, by: answer.by } };
}
