import { idFrom } from "../../src/base/ids.ts";
import { quote } from "../../src/base/text.ts";
import { allWorkspaces } from "../../src/config/agents.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import { audiencesAt } from "../../src/domain/audience.ts";
import type { StandingRule } from "../../src/domain/command-approval.ts";
import { scopeIdOf, type UnconfinedChoice } from "../../src/domain/unconfined.ts";
import { ruleAppliesTo, ruleFolderOf } from "../../src/host/rules/folder.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { allProjects } from "../../src/tasks/projects/registry.ts";

const SHORT_ID = 8;

/** Something that a person has allowed, as `/rules` shows it. */
export interface ListedRule extends Pick<StandingRule, "by" | "at"> {
  /** What people see and type. */
  id: string;
  /** In plain text. */
  name: string;
  heading: string;
  folder?: string;
  /** Returns the reply. */
  remove(): Promise<string>;
}

function listRule({ bot }: Context, { id, kind, command, folder, by, at }: StandingRule): ListedRule {
  const heading = `${kind === "host" ? "The host " : ""}${quote(command, 200)}`;
  const remove = async (): Promise<string> => {
    await bot.store.rules.remove(id);
    return `Removed the rule for ${quote(command, 200)}.`;
  };
  return { id: id.slice(0, SHORT_ID), name: command, heading, folder, by, at, remove };
}

/** The projects and workspaces that the bot knows, by their scope's id. */
async function scopeNames({ bot }: Context): Promise<Map<string, string>> {
  return new Map([
    ...(await allProjects(bot)).map(({ id }) => [scopeIdOf({ project: id }), id] as const),
    ...allWorkspaces(bot.settings).map((workspace) => [scopeIdOf({ workspace }), workspace] as const),
  ]);
}

function listChoice({ bot }: Context, { scopeId, by, at }: UnconfinedChoice, name: string | undefined): ListedRule {
  const where = name ? quote(name, 100) : "a former project, or a folder that a spawn named";
  const remove = async (): Promise<string> => {
    await bot.store.unconfined.removeById(scopeId);
    return `New work in ${where} needs the sandbox again. Sessions that began unconfined go on as they are.`;
  };
  const id = idFrom(scopeId).slice(0, SHORT_ID);
  return { id, name: `Run unconfined ${name ?? ""}`.trim(), heading: `**Run unconfined** in ${where}`, by, at, remove };
}

/**
 * Newest first: those made in a session within reach, and those that apply to the session here. The bot's owners also
 * get each Run unconfined.
 */
export async function reachableRules(context: Context): Promise<ListedRule[]> {
  const { bot, place, member } = context;
  const audiences = audiencesAt(place, member.id, bot.bindings.at(place.channelId)?.sessionKey);
  const here = await sessionHere(context);
  const folder = await ruleFolderOf(bot.settings, here);
  const rules = (await bot.store.rules.list()).filter(
    (rule) => ruleAppliesTo(rule, here, folder) || rule.audiences.some((audience) => audiences.includes(audience)),
  );
  const choices = bot.access.isOwner(member.id) ? await bot.store.unconfined.list() : [];
  const names = await scopeNames(context);
  return [
    ...rules.map((rule) => listRule(context, rule)),
    ...choices.map((choice) => listChoice(context, choice, names.get(choice.scopeId))),
  ].sort((a, b) => b.at - a.at);
}
