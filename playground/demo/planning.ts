import type { Person } from "../discord/person.ts";
import type { DiscordStandIn } from "../discord/stand-in.ts";
import type { ModelRequest, ModelStep } from "../scripted-model.ts";

const QUESTION = "Should the README say who pays the odd cents?";
const README_STEP = "Say so in `README.md`.";
const README_EDIT = {
  path: "README.md",
  oldText: "in whole cents.",
  newText: "in whole cents. The first people in the list pay the odd ones.",
};

type Calls = NonNullable<ModelStep["calls"]>;

/** The channel of a project with `plan: true`. It starts with a discussion, which "fix this" refers to. */
export function openPlanningChannel(discord: DiscordStandIn, colleague: Person): string {
  const channelId = discord.addChannel({ name: "design" });
  colleague.say(channelId, "The bill is a cent short again.");
  discord.owner.say(channelId, "It happens when three split $10: `split` rounds every share down.");
  discord.owner.say(channelId, "Let the first people in the list pay the odd cents.");
  return channelId;
}

/** Reads, asks once, and answers with a plan. `results` are those since `prompt`. */
export function plan(prompt: string, results: string[]): string | Calls {
  const isRevision = prompt.includes("[Your plan was shown");
  const isAnswer = prompt.includes("[The answer]");
  if (!isRevision && !isAnswer && results.length < 2) {
    return results.length === 0
      ? [{ name: "read", input: { path: "split.js" } }]
      : [{ name: "ask_user", input: { question: QUESTION, options: ["Yes", "No"] } }];
  }
  const said = (isRevision || isAnswer ? prompt.split("\n") : results).at(-1) ?? "";
  return [
    "### Plan",
    "`split` rounds each share down, and drops the remainder.",
    "1. In `split.js`, give the odd cents to the first people in the list.",
    "2. Add a test for $10.00 among three, which fails today.",
    ...(/\b(no|not|skip|without)\b/i.test(said) ? [] : [`3. ${README_STEP}`]),
  ].join("\n");
}

/** What the latest plan promised besides the fix. */
export function promisedEdits(messages: ModelRequest["messages"]): Calls {
  const latest = messages.findLast(({ role, text }) => role === "assistant" && text.startsWith("### Plan"));
  return latest?.text.includes(README_STEP) ? [{ name: "edit", input: README_EDIT }] : [];
}
