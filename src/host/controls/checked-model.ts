import { Refusal } from "../../base/errors.ts";
import { NO_MODEL, providerOf } from "../../config/providers.ts";
import { modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";

/** The session's first model. Refuses if this worker cannot call it. */
export function checkedModelOf(settings: Settings, session: Session): string {
  const [model] = modelsOf(settings, session);
  if (!model) throw new Refusal(NO_MODEL);
  providerOf(settings, model);
  return model;
}
