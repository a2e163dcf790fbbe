import { count, quote } from "../../src/base/text.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import { groupsOf } from "../../src/discord/interactions/pager.ts";
import { quiet } from "../../src/discord/view/message.ts";
import { LEAGUE_DAYS } from "../../src/domain/league.ts";
import { formatKnownCost } from "../../src/tasks/league/cost.ts";
import { type Standing, standingsOf } from "../../src/tasks/league/standings.ts";
import { allProjects, projectAt } from "../../src/tasks/projects/registry.ts";
import { projectsInReach } from "../projects/reach.ts";

const AGENTS_ON_A_PAGE = 4;

function rowOf({ agent, tasks, checked, passedFirst, races, racesWon, shipped, cost }: Standing): string {
  const results = [
    checked > 0 && `passed at first try ${passedFirst} of ${checked}`,
    races > 0 && `won ${racesWon} of ${count(races, "race")}`,
  ];
  const isUnknown = cost.unpriced && cost.usd === 0;
  const total = isUnknown ? formatKnownCost(cost) : `${formatKnownCost(cost)} in all`;
  const each = shipped > 0 && !isUnknown && `${formatKnownCost({ ...cost, usd: cost.usd / shipped })} for each shipped`;
  return [
    `${quote(agent, 60)} · ${count(tasks, "task")} · ${shipped} shipped`,
    ...(results.some(Boolean) ? [quiet(...results)] : []),
    quiet(each, total),
  ].join("\n");
}

/** One project on a page, this channel's first. */
export async function leagues(context: Context): Promise<string[]> {
  const { bot, place, member } = context;
  const projects = projectsInReach({ all: await allProjects(bot) }, context);
  if (projects.length === 0) return [];
  const here = projectAt(projects, place);
  const standings = await standingsOf(bot.store, { withPrivate: bot.access.isOwner(member.id) });
  return [...new Set([...(here ? [here] : []), ...projects])].flatMap(({ id }) => {
    const rows = standings.filter(({ project }) => project === id).map(rowOf);
    const heading = `**League of ${quote(id)}** (${LEAGUE_DAYS} days)`;
    return rows.length === 0 ? [] : groupsOf(rows, AGENTS_ON_A_PAGE).map((group) => [heading, ...group].join("\n"));
  });
}
