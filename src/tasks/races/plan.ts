import { Refusal } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { workerAddress } from "../../domain/addresses.ts";
import { lineOf } from "../../domain/line.ts";
import type { Entrant, Race } from "../../domain/race.ts";
import type { SpawnRequest } from "../../domain/spawn.ts";
import { statusNamed } from "../../domain/task-status.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import { refuseIfDaySpent } from "../../features/budgets/limits.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { limitOf, spawnsOf } from "../../host/spawn-queue/lines.ts";
import { PLACEMENT } from "../../transport/contracts/placement.ts";
import { competitorOf } from "../league/competitor.ts";
import type { RaceRequest } from "./contract.ts";

/** Refuses whatever can be foreseen to keep an entrant from starting, and chooses the commit. It makes nothing. */
export async function planRace(host: HostContext, { spawns, ...race }: RaceRequest): Promise<Race> {
  const { settings, bus, worker } = host;
  const placement = PLACEMENT.at(bus, workerAddress(worker));
  const plans = await Promise.all(spawns.map((spawn) => placement.checkSpawn(spawn)));
  await refuseIfTooMany(host, spawns);
  await refuseIfDaySpent(host, race.by.id);
  const baseCommit = spawns.at(-1)?.baseCommit;
  if (!baseCommit) throw new Error("A race has no base.");

  const title = plans[0]?.session.task ?? "";
  const names = plans.map(({ session }) => competitorOf(settings, session));
  const entrants = plans.map(({ session, mail }, index): Entrant => {
    const [name = "", spawn] = [names[index], spawns[index]];
    if (!mail || !spawn) throw new Error("An entrant has no task.");
    const hasTwin = names.indexOf(name) !== names.lastIndexOf(name);
    const label = oneLine(`${oneLine(name.replace(/^.*\//, ""), 30)}${hasTwin ? ` ${index + 1}` : ""} · ${title}`, 60);
    const request = { ...spawn, baseCommit, skipsQueue: true, parameters: { ...spawn.parameters, label } };
    return {
      name,
      sessionKey: session.key,
      runId: mail.run.id,
      request,
      score: { status: statusNamed("waiting-for-race").words, usage: NO_USAGE },
    };
  });
  return { ...race, worker, title, baseCommit, entrants };
}

/** Entrants start together, so they cannot take turns in the queue. */
async function refuseIfTooMany(host: HostContext, spawns: SpawnRequest[]): Promise<void> {
  const [first] = spawns;
  if (!first) return;
  const limit = limitOf(host, first.caller.agentId);
  const { atWork, ready } = lineOf(await spawnsOf(host, first.payer));
  const busy = atWork + ready.length;
  if (busy + spawns.length <= limit) return;
  const wayOn = spawns.length > limit ? "Name fewer, or raise it" : "Wait for one, or stop one with `/subagents kill`";
  const already = busy > 0 ? `, with ${count(busy, "sub-agent")} of yours at work,` : "";
  throw new Refusal(
    `${spawns.length} entrants${already} would pass your limit of ${limit} (\`maxChildrenPerAgent\`). ${wayOn}.`,
  );
}
