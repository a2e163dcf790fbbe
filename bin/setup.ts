import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { confirm, intro, log, outro, text } from "@clack/prompts";
import { Refusal } from "../src/base/errors.ts";
import { unquote } from "../src/base/text.ts";
import { NO_MODEL } from "../src/config/providers.ts";
import { resolvePath, type Settings } from "../src/config/settings.ts";
import { UNCONFINED_ADVICE } from "../src/domain/unconfined.ts";
import { answerTo } from "./setup/asking.ts";
import { connectDiscord } from "./setup/discord.ts";
import { saveChoices } from "./setup/files.ts";
import { chooseModel, findModelsAndAgents } from "./setup/model.ts";
import { canWriteIn } from "./writable.ts";

const TRY_IT = "In Discord, try /subagents spawn or /acp spawn.";

export async function setUp(settings: Settings): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return reportMissing(settings);
  intro("Bobbin set-up");
  await guide(settings);
  // In a checkout, `bobbin` is not on the PATH.
  const command = process.env.npm_lifecycle_event === "setup" ? "npm run" : "bobbin";
  outro(`\`${command} doctor\` checks it all, and \`${command} start\` runs the bot.\n   ${TRY_IT}`);
}

/** For a start on a terminal with no token. */
export async function offerSetUp(settings: Settings): Promise<void> {
  intro("Bobbin has no Discord token yet");
  if (!(await answerTo(confirm({ message: "Set it up now?" })))) return outro("Nothing was written.");
  await guide(settings);
  outro(`Starting. ${TRY_IT}`);
}

async function guide(settings: Settings): Promise<void> {
  const { envFile, configFile, env } = settings;
  const folder = dirname(envFile);
  if (!canWriteIn(folder) && !(env.DISCORD_TOKEN && existsSync(configFile))) {
    throw new Refusal(`Cannot write in ${folder}, where .env and the config go. Run this in a folder of your own.`);
  }
  const discord = await connectDiscord(settings);
  const model = await chooseModel(settings);
  if (existsSync(configFile)) log.info(`${configFile} stays as it is.`);
  const workspace = existsSync(configFile) ? undefined : await askWorkspace(folder);

  const warning = await sandboxWarning(settings);
  if (warning) log.warn(warning);
  else log.success("The sandbox works here.");

  const written = saveChoices(settings, {
    ...model,
    variables: { ...discord.variables, ...model.variables },
    workspace,
  });
  log.success(written.map((file) => `Wrote ${file}`).join("\n") || "There was nothing to add.");
}

async function sandboxWarning(settings: Settings): Promise<string | undefined> {
  const { sandboxProblem } = await import("../src/workspace/sandbox/sandbox.ts");
  const problem = await sandboxProblem(settings);
  return problem && `The sandbox, which projects and coding agents use, cannot start: ${problem} ${UNCONFINED_ADVICE}`;
}

async function askWorkspace(base: string): Promise<string | undefined> {
  const pathOf = (typed = ""): string | undefined => (unquote(typed) ? resolvePath(base, unquote(typed)) : undefined);
  const typed = await answerTo(
    text({
      message: "Which folder may agents read and change?",
      placeholder: "a project's path, or Enter for a new empty folder",
      validate(value) {
        const path = pathOf(value);
        if (path && !(existsSync(path) && statSync(path).isDirectory())) return `There is no folder ${path}.`;
        return undefined;
      },
    }),
  );
  return pathOf(typed);
}

async function reportMissing(settings: Settings): Promise<void> {
  const { DISCORD_TOKEN, DATABASE_URL } = settings.env;
  const { model, missingKey, agents } = findModelsAndAgents(settings);
  const noToken = "DISCORD_TOKEN is not set. Put the token from the Developer Portal (Bot > Reset Token) in .env.";
  const lacks = [
    !DISCORD_TOKEN && noToken,
    missingKey && `${missingKey} is not set, and the model ${model} needs it. Put it in .env.`,
    !model && agents.length === 0 && `${NO_MODEL} Or install a coding agent.`,
  ].filter(Boolean);
  // On several machines, one has the token and the others have the models.
  const isEnough = DATABASE_URL && (DISCORD_TOKEN || lacks.length === 1);
  if (lacks.length > 0 && !isEnough) {
    throw new Refusal(["The set-up needs a terminal to ask its questions. Missing:", ...lacks].join("\n- "));
  }
  console.log((await sandboxWarning(settings)) ?? "Nothing is missing. `bobbin doctor` checks that it works.");
}
