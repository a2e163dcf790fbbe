import { modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import type { Login } from "../../domain/usage-limit.ts";

/** A native session is parked only once its fallbacks have failed too, so all its providers count as one login. */
export function loginOf(settings: Settings, session: Session): Login {
  if (session.acp) return { kind: "agent", name: session.acp.harness };
  const providers = new Set(modelsOf(settings, session).map((model) => model.split("/")[0]));
  return { kind: "provider", name: [...providers].sort().join(", ") };
}
