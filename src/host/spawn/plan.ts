import { Refusal } from "../../base/errors.ts";
import { uuidFrom } from "../../base/ids.ts";
import { oneLine, unquote } from "../../base/text.ts";
import { agentOf, workspaceAt } from "../../config/agents.ts";
import { modelChain, NO_MODEL, parseModel, providerOf } from "../../config/providers.ts";
import { isSandboxed, modelsOf, runsWithoutApproval, workspaceOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import { acpKey, subagentKey } from "../../domain/session-keys.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import { resolveHarness } from "../../runtimes/acp/harnesses.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { attachmentsDirOf } from "../../workspace/files/attachments.ts";
import { ensureWorkspace, isWithin, resolveCwd, resolveLinks } from "../../workspace/files/paths.ts";
import type { Steps } from "../lifecycle/steps.ts";
import { taskMail } from "../runs/task-mail.ts";
import { checkChild, checkParameters, chooseAgent, modeOf } from "./rules.ts";

function childKeyOf({ cause, caller, parameters }: SpawnRequest, owner: string): string {
  const uuid = uuidFrom("child", cause);
  return parameters.runtime === "acp" ? acpKey(owner, uuid) : subagentKey(owner, caller.key, uuid);
}

/** What a session keeps of its task. */
export const summaryOf = ({ secrets }: Settings, task: string): string => oneLine(secrets.hide(task), 200);

export const firstMessageOf = (task: string, context: string): string => `[Subagent Task]\n${task}${context}`;

/** Applies the defaults and the rules. It changes nothing, but for making the folder that it starts from. */
export async function planSpawn(services: WorkerServices, steps: Steps, request: SpawnRequest): Promise<SpawnPlan> {
  const { settings, clock, worker } = services;
  const { caller, requester, parameters, beside } = request;
  const { task, taskName, label, thread, cleanup } = parameters;
  checkParameters(settings, parameters);

  const draft: Session = {
    ...(parameters.runtime === "acp" ? asAcp(settings, request) : asNative(settings, request)),
    worker,
    depth: caller.depth + 1,
    spawnedUnder: caller.spawnedUnder ?? caller.key,
    lineage: requester.kind === "session" ? [caller.key, ...caller.lineage] : [],
    origin: requester.kind === "person" ? requester.place : caller.origin,
    privateTo: request.place.isPrivate && !caller.origin.isPrivate ? request.place : caller.privateTo,
    moved: caller.moved && { ...caller.moved, by: request.payer },
    startedBy: request.payer,
    createdAt: clock.now(),
    task: task && summaryOf(settings, task),
    taskName,
    // A branch is named after it, in a spelling that could not be hidden later.
    label: settings.secrets.hide(label?.trim() ?? "") || undefined,
    project: request.project,
    fixesBase: request.fixesBase,
    confinement: confinementOf(settings, request),
    mode: modeOf(parameters),
    cleanup,
    attachmentsDir: parameters.attachments?.length ? attachmentsDirOf(uuidFrom("files", request.cause)) : undefined,
    streamToParent: parameters.streamTo === "parent",
    firstEntry: 0,
    usage: NO_USAGE,
    treeUsd: 0,
  };
  checkChild(settings, request, draft);
  // A session that was archived gets its folder back only when it is next used.
  if (beside) await steps.openSession(beside);
  const session = { ...draft, ...(await chooseFolder(settings, request, draft)) };

  const timeoutSeconds = parameters.runTimeoutSeconds ?? agentOf(settings, caller.agentId).subagents.runTimeoutSeconds;
  const attached = session.attachmentsDir ? `\n\nThe attached files are in ${session.attachmentsDir}/.` : "";
  const { discussion } = request;
  const background = [request.background, discussion?.text].map((part) => (part ? `\n\n${part}` : "")).join("");
  const notes = discussion?.note ? [discussion.note] : undefined;
  const context = `${background}${attached}`;
  const job = {
    title: nameOf(session),
    text: firstMessageOf(task ?? "", context),
    files: request.files,
    mention: request.mention && { ...request.mention, place: request.place, task: task ?? "", context },
  };
  const queuesUnder = requester.kind === "person" && !request.skipsQueue ? caller.agentId : undefined;
  const mail = task
    ? taskMail(services, session, request, { ...job, timeoutSeconds, opensSession: true, queuesUnder })
    : undefined;
  const { defaultSpawnContext } = settings.config.channels.discord.threadBindings;
  const forks = (parameters.context ?? (thread ? defaultSpawnContext : "isolated")) === "fork";
  const plan = {
    worker,
    session: { ...session, lastRunId: mail?.runId },
    mail,
    thread: thread
      ? { at: request.place, memberId: request.payer, task, threadId: request.threadId, notes }
      : undefined,
    forkFrom: forks && !session.acp ? request.forkFrom : undefined,
  };
  return steps.planSpawn({ ...plan, ownsWorktree: false }, request);
}

/** Stored, so that a config change cannot unconfine a session that has run commands without approval. */
function confinementOf(settings: Settings, request: SpawnRequest): Session["confinement"] {
  const { caller, beside, parameters, requester, isConfined } = request;
  const { sandbox } = settings.config.acp;
  const isAcp = parameters.runtime === "acp";
  const inherited = [beside, caller].flatMap((session) => {
    if (!session || session.confinement) return session?.confinement ?? [];
    return (isAcp || session.acp) && runsWithoutApproval(settings, session) ? {} : [];
  });
  const [nearest] = inherited;
  if (isConfined || (isAcp && sandbox)) return { network: nearest?.network };
  if (nearest) return nearest;
  // The sandbox default does not apply to a sub-agent, and Run unconfined could turn it off for a coding agent.
  const isAgentsChild = requester.kind === "session" && caller.acp && isSandboxed(settings, caller);
  const isRequired = isAcp && parameters.sandbox === "require" && sandbox === undefined;
  return isAgentsChild || isRequired ? { asks: true } : undefined;
}

type Identity = Pick<Session, "key" | "agentId" | "models" | "thinking" | "acp">;

function asAcp(settings: Settings, request: SpawnRequest): Identity {
  const { agentId, model, thinking, resumeSessionId } = request.parameters;
  const { id: harness } = resolveHarness(settings, agentId);
  const resumed = resumeSessionId ? { sessionId: resumeSessionId, hasHistory: true } : {};
  const acp = { harness, model: model && unquote(model), ...resumed };
  return { key: childKeyOf(request, harness), agentId: request.caller.agentId, thinking, acp };
}

function asNative(settings: Settings, request: SpawnRequest): Identity {
  const { caller, parameters } = request;
  const agentId = chooseAgent(settings, caller, parameters.agentId);
  const own = agentOf(settings, agentId).subagents;
  const callers = agentOf(settings, caller.agentId).subagents;
  const chosen = parameters.model?.trim()
    ? [parseModel(settings, parameters.model)]
    : modelChain(own.model ?? callers.model);
  const hasOwnModel = settings.config.agents.list.some(({ id, model }) => id === agentId && model);
  // Left unset, a session follows its agent's model, also when the operator changes it later.
  const inherited = agentId === caller.agentId ? caller.models : hasOwnModel ? undefined : modelsOf(settings, caller);
  const models = chosen.length > 0 ? chosen : inherited;
  const [primary] = models ?? agentOf(settings, agentId).models;
  if (!primary) throw new Refusal(NO_MODEL);
  providerOf(settings, primary);
  const thinking = parameters.thinking ?? own.thinking ?? callers.thinking ?? caller.thinking;
  return { key: childKeyOf(request, agentId), agentId, models, thinking };
}

async function chooseFolder(
  settings: Settings,
  { caller, parameters, requester, beside }: SpawnRequest,
  child: Session,
): Promise<Pick<Session, "cwd" | "worktree" | "project">> {
  const from = beside ?? caller;
  const inherits = from.worktree !== undefined || child.agentId === from.agentId;
  const base = inherits ? workspaceOf(settings, from) : workspaceAt(settings, child.agentId, child.origin);
  await ensureWorkspace(settings, base);
  const cwd = parameters.cwd?.trim() ? await resolveCwd(settings, parameters.cwd, base, from.worktree?.path) : base;
  if (requester.kind === "session" && isSandboxed(settings, caller) && !(await liesIn(base, cwd))) {
    throw new Refusal("A sandboxed session cannot send a child out of its workspace. Leave `cwd` out.");
  }

  const inWorktree = from.worktree && (await liesIn(from.worktree.path, cwd));
  return inWorktree ? { cwd, worktree: from.worktree, project: from.project } : { cwd };
}

async function liesIn(folder: string, path: string): Promise<boolean> {
  return isWithin(await resolveLinks(folder), await resolveLinks(path));
}
