import { MOST_ENTRANTS } from "../../src/tasks/races/names.ts";
import type { Cast, PersonView, Suggestion, Values } from "./protocol.ts";
import { SCRIPTED_MODELS } from "./rivals.ts";

const EXPLAIN = "Read this project and explain it in a few lines";
const BUG = "Fix the lost cent when three split $10";
const RACE_BUG = "Fix the price that shows 305 cents as $3.5";
const TEST = "Run the tests and tell me what fails";
const REVIEW = "Review the project with three sub-agents in parallel, each in a thread";

const command = (line: string, values: Values = {}): Suggestion["send"] => ({ type: "command", line, values });
const say = (text: string): Suggestion["send"] => ({ type: "say", text, files: [] });
const spawn = (label: string, task: string): Suggestion["send"] => command("subagents spawn", { task, label });

/** Only what a person could type. The scripted model knows these words, and a real one understands them. */
export function suggestionsFor({ model, agents }: Cast, botId: string): Suggestion[] {
  const entrants = model ? [model, ...agents].slice(0, MOST_ENTRANTS) : SCRIPTED_MODELS.map((id) => `demo/${id}`);
  const race = command("race", { task: RACE_BUG, agents: entrants.join(", ") });
  const inProject = {
    "Fix a bug, then merge it": say(`<@${botId}> ${BUG}`),
    ...(entrants.length > 1 && { [`Race ${entrants.length} agents`]: race }),
    ...Object.fromEntries(agents.map((agent) => [`Have ${agent} fix it`, command("acp spawn", { agent, task: BUG })])),
  };
  const inChannel = {
    "Watch a tool call": spawn("Explain the project", EXPLAIN),
    "Approve a command": spawn("Run the tests", TEST),
    "Fan out to three agents": spawn("Review the project", REVIEW),
    ...Object.fromEntries(
      agents.map((agent) => [`Ask ${agent}`, command("acp spawn", { agent, task: EXPLAIN, label: `Ask ${agent}` })]),
    ),
  };
  const followUps = {
    "Run the tests": say(TEST),
    "Fix the bug": say("Fix the lost cent in split.js"),
    "Send me a file": say("Send me split.js as a file"),
    "/session status": command("session status"),
  };
  return [
    ...offer("project", inProject),
    ...offer("planning", { "Fix this, with a plan": say(`<@${botId}> fix this`) }),
    ...offer("channel", inChannel),
    ...offer("thread", { ...followUps, "Fan out a review": say(REVIEW) }),
    ...offer("direct", followUps),
  ];
}

/** For the owner: the two steps from a stranger to a member who cannot merge. */
export function accessSuggestions(me: PersonView, [owner, stranger]: PersonView[]): Suggestion[] {
  if (!stranger || me.id !== owner?.id) return [];
  const sends = {
    [`Let ${stranger.name} in`]: command("access add", { who: stranger.id }),
    "Be the only approver": command("access add", { who: owner.id, as: "approver" }),
  };
  return [...offer("project", sends), ...offer("channel", sends)];
}

function offer(where: Suggestion["where"], byLabel: Record<string, Suggestion["send"]>): Suggestion[] {
  return Object.entries(byLabel).map(([label, send]) => ({ label, send, where }));
}
