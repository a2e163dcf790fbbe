import JSON5 from "json5";
import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import type { PermissionMode } from "../../config/session-settings.ts";
import type { Harness } from "./harnesses.ts";

/** `task` starts a sub-agent whose requests never reach the client, so its first command would hang the turn. */
const OPENCODE_ASKS = { bash: "ask", edit: "ask", webfetch: "ask", task: "deny" };
const jsonObject = z.record(z.string(), z.unknown());

function readObject({ id, env }: Harness, name: string): Record<string, unknown> {
  try {
    return jsonObject.parse(JSON5.parse(env[name] || "{}"));
  } catch (error) {
    throw new Refusal(`\`acp.agents.${id}.env.${name}\` must hold a JSON object.`, { cause: error });
  }
}

/** opencode asks nothing unless its config says so, and this variable wins over the rest of its config. */
function opencodePermission(harness: Harness): string {
  const { permission = {} } = readObject(harness, "OPENCODE_CONFIG_CONTENT");
  const stated = jsonObject.safeParse(permission).data ?? { "*": permission };
  const own = readObject(harness, "OPENCODE_PERMISSION");
  const open = Object.entries(OPENCODE_ASKS).filter(([tool]) => !(tool in stated) && stated["*"] !== "deny");
  return JSON.stringify({ ...Object.fromEntries(open), ...own });
}

/** codex otherwise refuses its model's questions outside plan mode. */
function codexConfig(harness: Harness): string {
  const own = readObject(harness, "CODEX_CONFIG");
  const features = { default_mode_request_user_input: true, ...jsonObject.safeParse(own.features).data };
  return JSON.stringify({ suppress_unstable_features_warning: true, ...own, features });
}

/** The operator's variables, with those that make the agent ask where the operator has said nothing. */
export function environmentOf(harness: Harness, permissionMode: PermissionMode): Record<string, string> {
  if (harness.id === "codex") return { ...harness.env, CODEX_CONFIG: codexConfig(harness) };
  if (permissionMode === "approve-all") return harness.env;
  if (harness.id === "opencode") return { ...harness.env, OPENCODE_PERMISSION: opencodePermission(harness) };
  if (harness.id === "goose") return { GOOSE_MODE: "approve", ...harness.env };
  return harness.env;
}
