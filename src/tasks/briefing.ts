import { quote } from "../base/text.ts";
import { agentOf } from "../config/agents.ts";
import { REGISTRIES } from "../config/sandbox.ts";
import { isSandboxed } from "../config/session-settings.ts";
import { COMMIT_CLOSES, COMMIT_OPENS } from "../domain/commit-block.ts";
import type { Project } from "../domain/project.ts";
import { baseNameOf, type Session } from "../domain/session.ts";
import type { Task } from "../domain/task.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { Git } from "../workspace/git/git.ts";
import type { TaskHost } from "./context.ts";
import { findProject } from "./projects/registry.ts";
import { findTask } from "./records.ts";
import { worksForRequester } from "./worktrees/sharing.ts";

const SUBJECTS_SHOWN = 6;
const HOSTS_SHOWN = 20;

const HOW_TO_WORK =
  "Read before you change. Add a test that fails without your fix, and never weaken a test. Ask when a wrong guess would be costly.";
const CONVENTIONS =
  "Follow AGENTS.md, and a folder's own AGENTS.md for the files in it. Told to remember a convention, write it in AGENTS.md, where it is reviewed like any change, and in no other memory. If you create that file beside a CLAUDE.md, begin it with the line `@CLAUDE.md`.";

/** What the agent of a project's task is told of where it is. A reviewer works in a copy, and has a brief of its own. */
export async function briefingOf(host: TaskHost, turn: Turn): Promise<string | undefined> {
  const { session } = turn;
  const [project, task] = await Promise.all([findProject(host, session.project), findTask(host, session)]);
  if (!project || !task || session.reviewId) return undefined;
  const base = baseNameOf(task.worktree);
  const lines = [
    "[Briefing from Bobbin]",
    `You work on the project ${quote(project.id)}, in a git worktree${base && ` made from ${quote(base)}`}.`,
    task.follows?.standsOn && "It starts on top of an earlier task's change, which is committed here and ships first.",
    project.setup &&
      `Its set-up, ${quote(project.setup)}, has run. What it wrote joins your change only if you edit or stage it.`,
    checkLine(project),
    await sandboxLine(host, session),
    "Bobbin commits and ships the change once a person approves it. Do not commit, push or switch branches.",
    HOW_TO_WORK,
    CONVENTIONS,
    !(await worksForRequester(host, turn)) && (await commitLines(host, task)),
  ];
  return host.settings.secrets.hide(lines.filter(Boolean).join("\n"));
}

function checkLine({ check, fixAttempts }: Project): string {
  if (!check) return "The project has no check, so test your change yourself.";
  return `Bobbin runs the check ${quote(check)} on your finished change${fixAttempts > 0 ? ", and sends a failure back to you" : ""}.`;
}

async function sandboxLine({ settings, processes }: TaskHost, session: Session): Promise<string> {
  if (!isSandboxed(settings, session)) return "Your commands run in no sandbox, so keep to the worktree.";
  const { network, write } = agentOf(settings, session.agentId).sandbox;
  const allowed = await processes.sandbox.hostsAllowedFor(session);
  const hosts = [...new Set([...network, ...(session.confinement?.network ?? []), ...allowed])];
  const named = hosts.slice(0, HOSTS_SHOWN).map((host) => (host === REGISTRIES ? "package registries" : quote(host)));
  if (hosts.length > HOSTS_SHOWN) named.push("and more");
  const writable = ["the worktree", ...write.map((path) => quote(path))].join(", ");
  return `Your commands run in a sandbox. They can write in ${writable} and a private HOME and temporary folder. Hosts that they reach so far: ${named.join(", ") || "none"}. People are told of a refused host, and can allow it.`;
}

async function commitLines({ settings }: TaskHost, { worktree, from, follows }: Task): Promise<string> {
  const git = await Git.open(settings, worktree.repository);
  const log = await git.run([
    "log",
    `-${SUBJECTS_SHOWN}`,
    "--no-merges",
    "--no-show-signature",
    "--format=%s",
    follows?.standsOn ? worktree.base : from,
    "--",
  ]);
  return [
    `After each turn that changes files, end your last reply with a commit message: ${COMMIT_OPENS} at the start of a line, a subject, a body if it needs one, and ${COMMIT_CLOSES}. The thread does not show it. It describes the whole unmerged change as it now stands, not only this turn, in the style of these subjects from the log:`,
    ...log.split("\n").map((subject) => `- ${quote(subject, 100)}`),
  ].join("\n");
}
