import type { TaskResult } from "../../domain/league.ts";
import type { Shipment } from "../../domain/ship.ts";
import type { Usage } from "../../domain/usage.ts";
import type { Store } from "../../store/store.ts";
import { costOf } from "./cost.ts";

/** One agent's tasks in one project. */
export interface Standing {
  project: string;
  agent: string;
  tasks: number;
  /** The tasks on which a check has come to a result, and those where the first one passed. */
  checked: number;
  passedFirst: number;
  /** Those that have a winner: an entrant that was kept, or whose change has reached the base. */
  races: number;
  racesWon: number;
  /** Changes that have reached the base. */
  shipped: number;
  /** Of all its tasks, shipped or not. */
  cost: Usage;
}

/** Each once, as an agent can race against itself. */
const racesOf = (results: TaskResult[]): string[] => [...new Set(results.flatMap(({ raceId }) => raceId ?? []))];

/** One for each decided race: the entrant that shipped first, else the one that was kept. */
function winnersOf(results: TaskResult[], merged: Shipment[]): Set<TaskResult> {
  const bySession = new Map(
    results.flatMap((result) => Object.keys(result.usage).map((key) => [key, result] as const)),
  );
  const candidates = [
    ...merged.flatMap(({ sessionKey }) => bySession.get(sessionKey) ?? []),
    ...results.filter(({ isKept }) => isKept),
  ];
  return new Set(new Map(candidates.reverse().map((result) => [result.raceId, result])).values());
}

/** The best first: by changes shipped, then races won, then checks passed. A task counts from its first turn's end. */
export async function standingsOf(store: Store, { withPrivate }: { withPrivate: boolean }): Promise<Standing[]> {
  const all = await store.taskResults.list();
  const groups = new Map<string, { project: string; agent: string; results: TaskResult[] }>();
  for (const result of all) {
    if (Object.keys(result.usage).length === 0 || (result.isPrivate && !withPrivate)) continue;
    const { project, earlierAgents = [] } = result;
    const agent = [...new Set([...earlierAgents, result.agent])].join(" + ");
    const group = groups.get(`${project} ${agent}`) ?? { project, agent, results: [] };
    group.results.push(result);
    groups.set(`${project} ${agent}`, group);
  }
  if (groups.size === 0) return [];
  const merged = (await store.shipments.list()).filter(({ isMerged }) => isMerged);
  const winners = winnersOf(all, merged);
  const hasWon = (result: TaskResult): boolean => winners.has(result);
  const decided = new Set(racesOf(all.filter(hasWon)));

  const standings = [...groups.values()].map(({ project, agent, results }): Standing => {
    const sessions = new Map(results.flatMap(({ usage }) => Object.entries(usage)));
    return {
      project,
      agent,
      tasks: results.length,
      checked: results.filter(({ firstCheck }) => firstCheck).length,
      passedFirst: results.filter(({ firstCheck }) => firstCheck === "passed").length,
      races: racesOf(results).filter((id) => decided.has(id)).length,
      racesWon: racesOf(results.filter(hasWon)).length,
      shipped: merged.filter(({ sessionKey }) => sessions.has(sessionKey)).length,
      cost: costOf([...sessions.values()]),
    };
  });
  return standings.sort(
    (a, b) =>
      b.shipped - a.shipped ||
      b.racesWon - a.racesWon ||
      b.passedFirst - a.passedFirst ||
      a.agent.localeCompare(b.agent),
  );
}
