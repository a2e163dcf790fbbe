import { systemClock } from "../../src/base/clock.ts";
import { quote } from "../../src/base/text.ts";
import { forgeSettingsOf } from "../../src/config/forge.ts";
import type { Settings } from "../../src/config/settings.ts";
import type { Project } from "../../src/domain/project.ts";
import { connectForge } from "../../src/tasks/forges/connect.ts";
import { type Findings, fail, ok, warn } from "./finding.ts";

export async function* checkForge(settings: Settings, project: Project): Findings {
  if (!forgeSettingsOf(settings, project)) return;
  const forge = await connectForge({ settings, clock: systemClock }, project);
  const { canPush, warnings } = await forge.rights();
  yield canPush
    ? ok(`${project.id}: the token reads the pull requests of ${quote(forge.repo)}, and its user may push.`)
    : fail(`${project.id}: the token's user may not push to ${quote(forge.repo)}. Give it write access.`);
  for (const warning of warnings) yield warn(`${project.id}: ${warning}`);
}
