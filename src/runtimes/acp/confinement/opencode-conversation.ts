import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../../config/settings.ts";
import { runProgram } from "../../../workspace/programs/run-program.ts";
import type { ProcessSpec } from "../../../workspace/programs/spec.ts";

/** These commands run unconfined, so they must load nothing that an agent could have left in the workspace. */
const WITHOUT_PLUGINS = { OPENCODE_PURE: "1", OPENCODE_DISABLE_PROJECT_CONFIG: "1" };

/**
 * opencode keeps all conversations in one database, so its own commands move one from the operator's into `home`.
 * An import belongs to the folder that it is run in. An id that opencode lacks moves nothing.
 */
export async function importIntoOpencode(
  settings: Settings,
  agent: ProcessSpec,
  id: string,
  home: string,
): Promise<void> {
  if (!/^ses_\w+$/.test(id)) return;
  const env = { ...agent.env, ...WITHOUT_PLUGINS };
  const exported = await runProgram(settings, { ...agent, args: ["export", id], env });
  if (exported.code !== 0) return;
  const file = join(home, "conversation.json");
  await writeFile(file, exported.bytes);
  const ownData = { ...env, XDG_DATA_HOME: join(home, ".local/share") };
  const { code, stderr } = await runProgram(settings, { ...agent, args: ["import", file], env: ownData });
  await rm(file);
  if (code !== 0) throw new Error(stderr);
}
