import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { RedBase } from "../../domain/change.ts";
import type { Project } from "../../domain/project.ts";
import type { CheckFailure, CheckRemark } from "../../domain/ship.ts";
import { postCard } from "../../transport/cards.ts";
import { compareWithBase } from "../checks/blame.ts";
import { checkInCleanCheckout } from "../checks/clean-check.ts";
import type { TaskHost } from "../context.ts";
import { shownFailure } from "../projects/failure.ts";
import type { ShipJob } from "./method.ts";

/** With no `failure`, the commit may be shipped. */
interface Verdict {
  failure?: CheckFailure;
  remark?: CheckRemark;
}

/**
 * Checks the commit in a clean checkout, unless it has passed there already. A check that fails gets a second try in
 * another, and is then compared with that of `base`. The thread is shown the log of a failure that stops the ship.
 */
export async function checkCommit(
  host: TaskHost,
  { ship, task, session, project, signal }: ShipJob & { project: Project },
  commit: string,
  base: Pick<RedBase, "branch" | "commit">,
): Promise<Verdict> {
  const { check, setup = "" } = project;
  if (!check) return {};
  const subject = { session, project: { ...project, check }, repository: task.worktree.repository, signal };
  const name = `merge-${ship.id.slice(0, 12)}`;
  for (let isSecondTry = false; ; isSecondTry = true) {
    const result = await checkInCleanCheckout(host, { ...subject, commit, name, retriesFailure: true });
    const { passed, step, summary, isCutShort, signature, report, log = report } = result;
    if (passed) return { remark: isSecondTry ? "second-try" : undefined };
    const hasFinished = step === "check" && !isCutShort;
    const asksBase = hasFinished && (isSecondTry || ship.acceptsRedBase);
    const redBase = asksBase ? await compareWithBase(host, { ...subject, ...base }, signature) : undefined;
    if (redBase?.explainsAll && ship.acceptsRedBase) return { remark: "already-failing" };
    if (hasFinished && !isSecondTry) continue;

    const heading = `-# ${quote(step === "check" ? check : setup, 100)} in a fresh checkout`;
    await postCard(host.poster, ship.place, {
      key: `ship-log/${ship.id}`,
      ...shownFailure(step, heading, log),
      buttons: [],
    });
    if (step === "set-up")
      throw new Refusal(`The set-up failed in a fresh checkout: ${summary}. Mend that, and merge again.`);
    return { failure: { summary, output: report, redBase } };
  }
}
