import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { failureReport } from "../../domain/failure-lines.ts";
import type { Project } from "../../domain/project.ts";
import type { Session } from "../../domain/session.ts";
import type { Ship } from "../../domain/ship.ts";
import type { Task } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { postCard } from "../../transport/cards.ts";
import { shownFailure } from "../projects/failure.ts";
import { prepareCheckout, runProjectCommand } from "../projects/project-command.ts";
import { withThrowAwayCheckout } from "../projects/throw-away-checkout.ts";

interface Trial {
  ship: Ship;
  task: Task;
  session: Session;
  project: Project;
  signal: AbortSignal;
}

/**
 * Runs `setup` and `check` on the commit in a throw-away checkout, and shows the thread the log of the one that fails.
 * Returns how the check failed, if it did, with `output` as the agent reads it.
 */
export async function checkCommit(
  host: HostContext,
  { ship, task, session, project, signal }: Trial,
  commit: string,
): Promise<{ summary: string; output: string } | undefined> {
  const { check: line } = project;
  if (!line) return undefined;
  const showLog = (step: "set-up" | "check", command: string, log: string): Promise<void> =>
    postCard(host.poster, ship.place, {
      key: `ship-log/${ship.id}`,
      ...shownFailure(step, `-# ${quote(command, 100)} in a fresh checkout`, log),
      buttons: [],
    });
  const checkout = { name: `merge-${ship.id.slice(0, 12)}`, repository: task.worktree.repository, commit, signal };
  return withThrowAwayCheckout(host, checkout, async (fresh) => {
    const setting = { session, project, signal, ...fresh };
    const setup = await prepareCheckout(host, setting);
    if (setup && !setup.passed) {
      await showLog("set-up", project.setup ?? "", setup.output);
      throw new Refusal(`The set-up failed in a fresh checkout: ${setup.summary}. Mend that, and merge again.`);
    }
    const { passed, summary, output } = await runProjectCommand(host, { ...setting, line });
    signal.throwIfAborted();
    if (passed) return undefined;
    await showLog("check", line, output);
    return { summary, output: failureReport(output) };
  });
}
