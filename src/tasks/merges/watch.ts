import { DAY, MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { forgeSettingsOf } from "../../config/forge.ts";
import type { Merge, MergeWatch } from "../../domain/merge.ts";
import type { Project } from "../../domain/project.ts";
import { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import type { ForgeCheck } from "../forges/forge.ts";
import { pollPause } from "../forges/pace.ts";
import { findProject } from "../projects/registry.ts";
import { checkoutOf, fetchBase } from "../projects/repository.ts";
import { forgeOf } from "../pull-requests/records.ts";
import { raiseAlarm } from "./alarm.ts";
import { rangeOf } from "./range.ts";

const LONGEST_WATCH = DAY;
/** A forge lists a job only once it is queued, so having none pending does not yet mean that all have ended. */
const QUIET_FOR = 15 * MINUTE;

/** Reads the forge's checks of a merged commit once. Returns the pause until the next reading. */
export async function watchMerge(host: TaskHost, id: string): Promise<number | undefined> {
  const { settings, store, clock, log } = host;
  const [watch, merge] = await Promise.all([store.mergeWatches.find(id), store.merges.find(id)]);
  if (!watch) return undefined;
  const project = await findProject(host, merge?.project);
  if (merge && !merge.reverted && project && forgeSettingsOf(settings, project)) {
    const isOver = await host.locks.forges
      .run(project.id, () => readOnce(host, project, merge, watch))
      .catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        log.debug({ err: error, commit: merge.commit }, "A merged commit's checks could not be read.");
        return false;
      });
    const age = clock.now() - watch.since;
    if (!isOver && age < LONGEST_WATCH) return pollPause(settings, project.id, age);
  }
  await store.mergeWatches.remove(id);
  return undefined;
}

/** Returns whether there is no more to learn. */
async function readOnce(host: TaskHost, project: Project, merge: Merge, watch: MergeWatch): Promise<boolean> {
  const { store, clock } = host;
  const forge = await forgeOf(host, project);
  const checks = await forge.checksOf(merge.commit);
  const failed = checks.filter(({ state }) => state === "failed");
  const before = watch.before ?? (failed.length > 0 ? await commitBefore(host, project, merge) : undefined);
  const earlier = before && failed.length > 0 ? await forge.checksOf(before) : [];
  const { broken, isUndecided } = compareChecks(failed, earlier);
  if (broken.length > 0) {
    await raiseAlarm(host, merge, broken);
    return true;
  }
  const isPending = isUndecided || checks.some(({ state }) => state === "pending");
  const quietSince = isPending ? undefined : (watch.quietSince ?? clock.now());
  if (quietSince !== watch.quietSince || before !== watch.before)
    await store.mergeWatches.save({ ...watch, quietSince, before });
  return quietSince !== undefined && clock.now() - quietSince >= QUIET_FOR;
}

async function commitBefore(host: TaskHost, project: Project, merge: Merge): Promise<string> {
  const base = await fetchBase(host, { ...project, base: merge.branch }, host.stopping);
  const git = await Git.open(host.settings, await checkoutOf(host, project));
  return (await rangeOf(host, project, git, merge, base.commit)).before;
}

/** `broken` passed on the commit before. A job that is still running there decides nothing yet. */
export function compareChecks(
  failed: ForgeCheck[],
  earlier: ForgeCheck[],
): { broken: ForgeCheck[]; isUndecided: boolean } {
  const statesOf = ({ name }: ForgeCheck): ForgeCheck["state"][] =>
    earlier.filter((each) => each.name === name).map(({ state }) => state);
  const hasPassed = (states: ForgeCheck["state"][]): boolean =>
    states.length > 0 && states.every((state) => state === "passed");
  return {
    broken: failed.filter((check) => hasPassed(statesOf(check))),
    isUndecided: failed.some((check) => statesOf(check).includes("pending")),
  };
}
