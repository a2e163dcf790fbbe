import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import { parseModel } from "../../src/config/providers.ts";
import type { Settings } from "../../src/config/settings.ts";
import type { Project } from "../../src/domain/project.ts";
import { agentChoiceOf } from "../../src/projects/agent.ts";
import { checkoutOf, fetchBase, shownSource } from "../../src/projects/repository.ts";
import { resolveHarness } from "../../src/runtimes/acp/harnesses.ts";
import { exists } from "../../src/workspace/files/files.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { type Findings, fail, failureOf, ok, warn } from "./finding.ts";

export async function* checkProjects(settings: Settings, projects: Project[]): Findings {
  // A URL is cloned here, so that the data folder stays as it is.
  const dataDir = await mkdtemp(join(tmpdir(), "bobbin-doctor-"));
  try {
    for (const project of projects) {
      try {
        yield* checkProject({ ...settings, dataDir }, project);
      } catch (error) {
        yield fail(`${project.id}: ${failureOf(error).text}`);
      }
    }
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function* checkProject(settings: Settings, project: Project): Findings {
  const { id, copy, sandbox, network, check } = project;
  const { branch, remote } = await fetchBase({ settings }, project);
  const checkout = await checkoutOf({ settings }, project);
  for (const name of copy) {
    if (!(await exists(join(checkout, name))))
      throw new Refusal(`${quote(name)} is not in its checkout. Add it, or take it out of \`copy\`.`);
  }
  const { runtime, agentId, model } = agentChoiceOf(settings, project);
  if (runtime === "acp") resolveHarness(settings, agentId);
  if (model) parseModel(settings, model);
  const problem = sandbox && (await sandboxProblem(settings, network.length > 0 || runtime === "acp"));
  if (problem) throw new Refusal(`The sandbox cannot start: ${problem} Or set the project's \`sandbox\` to false.`);
  yield ok(
    `${id}: tasks start from ${quote(branch)} of ${quote(shownSource(project))}${remote ? "" : ", with no remote"}.`,
  );
  if (!check) yield warn(`${id}: it has no \`check\`, so its changes are merged unchecked.`);
}
