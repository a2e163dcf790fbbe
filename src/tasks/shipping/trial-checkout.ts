import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import { postCard } from "../../transport/cards.ts";
import { checkInCleanCheckout } from "../checks/clean-check.ts";
import type { TaskHost } from "../context.ts";
import { shownFailure } from "../projects/failure.ts";
import type { ShipJob } from "./method.ts";

/**
 * Checks the commit in a clean checkout, unless it has passed there already, and shows the thread the log of a command
 * that fails. Returns how the check failed, if it did, with `output` as the agent reads it.
 */
export async function checkCommit(
  host: TaskHost,
  { ship, task, session, project, signal }: ShipJob & { project: Project },
  commit: string,
): Promise<{ summary: string; output: string } | undefined> {
  const { check, setup = "" } = project;
  if (!check) return undefined;
  const result = await checkInCleanCheckout(host, {
    ...{ session, project: { ...project, check }, repository: task.worktree.repository, commit },
    ...{ name: `merge-${ship.id.slice(0, 12)}`, signal, retriesFailure: true },
  });
  const { passed, step, summary, report, log = report } = result;
  if (passed) return undefined;
  const heading = `-# ${quote(step === "check" ? check : setup, 100)} in a fresh checkout`;
  await postCard(host.poster, ship.place, {
    key: `ship-log/${ship.id}`,
    ...shownFailure(step, heading, log),
    buttons: [],
  });
  if (step === "set-up")
    throw new Refusal(`The set-up failed in a fresh checkout: ${summary}. Mend that, and merge again.`);
  return { summary, output: report };
}
