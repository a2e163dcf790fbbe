import { existsSync, statSync } from "node:fs";
import { relative } from "node:path";
import { allAgents, allWorkspaces } from "../../src/config/agents.ts";
import type { Settings } from "../../src/config/settings.ts";
import { UNCONFINED_ADVICE } from "../../src/domain/unconfined.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { canWriteIn } from "../writable.ts";
import { type Finding, type Findings, fail, ok, warn } from "./finding.ts";

export function checkEnvFile({ envFile }: Settings): Finding[] {
  const mode = statSync(envFile, { throwIfNoEntry: false })?.mode ?? 0;
  return mode & 0o004 ? [warn(`Every user of this machine can read ${envFile}. Run \`chmod 600\` on it.`)] : [];
}

export async function* checkWorkspaces(settings: Settings): Findings {
  for (const folder of allWorkspaces(settings)) {
    const isBobbins = !relative(settings.dataDir, folder).startsWith("..");
    if (!isBobbins && !existsSync(folder)) {
      // A worker takes only the sessions whose workspace it has.
      yield (settings.env.DATABASE_URL ? warn : fail)(`${folder} does not exist. Create it, or correct \`workspace\`.`);
    } else if (canWriteIn(folder)) {
      yield ok(`Agents can write in ${folder}.`);
    } else {
      yield warn(`Agents cannot write in ${folder}. Let the bot's user write there, or correct \`workspace\`.`);
    }
  }
}

export async function* checkSandbox(settings: Settings): Findings {
  const { acp, projects } = settings.config;
  const confinesAgents = acp.enabled && acp.sandbox;
  const inUse = [
    ...allAgents(settings).flatMap(({ sandbox }) => (sandbox.mode === "off" ? [] : [sandbox])),
    ...Object.values(projects).filter(({ sandbox }) => sandbox),
  ];
  const problem = await sandboxProblem(settings);
  if (!problem) yield ok("It ran a trial command.");
  else if (inUse.length > 0 || confinesAgents) yield fail(problem);
  else yield warn(`Projects and coding agents will need it, and it cannot start: ${problem} ${UNCONFINED_ADVICE}`);
}
