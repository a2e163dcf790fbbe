import { Refusal } from "../../base/errors.ts";
import type { Reloaded } from "../../config/reloader.ts";
import { policyWarnings } from "../../tools/policy-warnings.ts";
import type { Services } from "../../transport/services.ts";

export type ReloadReport = { problems: string[] } | (Reloaded & { warnings: string[] });

type Parts = Pick<Services, "reloader" | "settings" | "tools" | "log">;

/** Reloads this process's settings, and logs what came of it. */
export async function reloadSettings({ reloader, settings, tools, log }: Parts): Promise<ReloadReport> {
  let reloaded: Reloaded;
  try {
    reloaded = reloader.reload();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    log.warn(`The reload changed nothing. ${error.message}`);
    return { problems: settings.secrets.hide(error.message).split("\n") };
  }
  const { changed, needRestart } = reloaded;
  log.info({ changed }, "Reloaded the settings.");
  if (needRestart.length > 0) log.warn(`These take effect only at a restart: ${needRestart.join(", ")}.`);
  const warnings = await policyWarnings(settings.config, tools);
  for (const warning of warnings) log.warn(warning);
  return { ...reloaded, warnings };
}
