import { Refusal } from "../../src/base/errors.ts";
import { receiveTaskFile } from "../../src/discord/inbound/files.ts";
import { defineAction, type Suggest } from "../../src/discord/interactions/command.ts";
import type { SpawnRequest } from "../../src/domain/spawn.ts";
import { prepareSpawn } from "../../src/sessions/spawn.ts";
import { agentChoiceOf } from "../../src/tasks/projects/agent.ts";
import { allProjects, projectAt } from "../../src/tasks/projects/registry.ts";
import { RACES } from "../../src/tasks/races/contract.ts";
import { MOST_ENTRANTS, parseEntrants, splitNames } from "../../src/tasks/races/names.ts";
import { atThreadLimit } from "../wording.ts";

/** Discord completes an option's whole text, so each suggestion repeats the names before the one being typed. */
const suggestEntrants: Suggest = async ({ bot }, typed) => {
  const offers = (await bot.sessions.offers()).map(([, offer]) => offer);
  const offered = [...new Set([...offers.flatMap((each) => each.harnesses), ...offers.flatMap((each) => each.models)])];
  const names = splitNames(typed);
  const last = names.at(-1) ?? "";
  const isBegun = last !== "" && typed.endsWith(last);
  const before = isBegun ? names.slice(0, -1) : names;
  const besides = (chosen: string[]): string[] =>
    offered.filter((name) => !chosen.some((each) => each.toLowerCase() === name.toLowerCase()));

  const completed = isBegun ? besides(before).filter((name) => name.toLowerCase().includes(last.toLowerCase())) : [];
  const isWhole = !isBegun || besides([last]).length < offered.length;
  const lists = [
    ...completed.map((name) => [...before, name]),
    ...(isWhole ? besides(names).map((name) => [...names, name]) : []),
  ];
  return lists
    .filter((list) => list.length <= MOST_ENTRANTS)
    .map((list) => ({ name: list.join(", "), value: list.join(", "), isMatched: true }));
};

export const race = defineAction({
  name: "race",
  description: "Give one task to several agents, and keep the best",
  does: "race.start",
  usedIn: "channel",
  isRelayed: true,
  options: {
    task: { type: "string", description: "What each of them is to do", required: true },
    agents: {
      type: "string",
      description: "Two to four coding agents or provider/id models, with commas",
      required: true,
      suggest: suggestEntrants,
    },
    file: { type: "attachment", description: "A file to go with the task" },
  },
  async run(context, { task, agents, file }) {
    const { bot, place, member, cause } = context;
    const project = projectAt(await allProjects(bot), place)?.id;
    if (!project)
      throw new Refusal("A race needs a repository, and there is none here. Use a project's channel: `/project list`.");
    if (!task) throw new Refusal("A race needs a `task`. Say what the agents are to do.");
    const names = parseEntrants(agents);
    await bot.threads.requireCanPost(place);

    return bot.sessions.held.attempt({ ...context, subject: `race/${task}` }, async () => {
      const requests: SpawnRequest[] = [];
      for (const [index, agent] of names.entries()) {
        const parameters = {
          ...agentChoiceOf(bot.settings, { agent }),
          task,
          thread: true,
          context: "isolated" as const,
        };
        requests.push(await prepareSpawn({ ...context, cause: `${cause}/${index}` }, parameters, { project }));
      }
      const files = await receiveTaskFile(bot, file);
      const { entrants, startedAt, threadsOpenAt } = await bot.sessions
        .workerOf({ worker: requests[0]?.worker ?? "" }, RACES)
        .start({
          id: cause,
          project,
          place,
          by: { id: member.id, name: member.name },
          spawns: requests.map((request) => ({ ...request, files })),
        });
      if (startedAt) return `Started a race of ${entrants.length}. Its scoreboard pings you at the end.`;
      return `The race starts ${threadsOpenAt ? atThreadLimit(threadsOpenAt) : "once its threads are open."}`;
    });
  },
});
